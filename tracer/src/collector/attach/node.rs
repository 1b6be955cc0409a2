//! `attach --node`: the time between two runs of a node's collector is stored as a recording of its own,
//! since containers may have come and gone in it.

use std::fs::File;
use std::time::SystemTime;

use anyhow::{Context, Result};

use crate::capture::now;
use crate::collector::orders::Notice;
use crate::collector::recording::wall_clock;
use crate::collector::service::Service;
use crate::facts::{End, Fact, Header, Loss, LossCause, Subject};

/// The file in the store whose time of change is the last moment that was watched.
const MARK: &str = "watched";

pub struct Node {
    name: String,
    mark: File,
}

impl Node {
    /// For when the `subject` is being watched again.
    pub fn resume(service: &Service, name: String, subject: Subject) -> Result<Node> {
        let opened = service.recorder.call(|it| it.storage.open_mark(MARK))?;
        let (mark, is_new) =
            opened.context("cannot note in the store when this node is watched")?;
        let node = Node { name, mark };
        if !is_new {
            let since = jiff::Timestamp::try_from(node.mark.metadata()?.modified()?)?;
            let header = Header { name: Some("gap".into()), subject, ..Header::default() };
            let header = service.complete(node.describe(header), now())?;
            let header = Header { started_at: since.as_nanosecond() as i64, ..header };
            let to = u64::try_from(wall_clock() - header.started_at).unwrap_or(0);
            let gap = Loss { from: 0, to, count: 0, process: None, cause: LossCause::Detached };
            let warning = format!(
                "nothing was recorded since {since:.0}; recording {} stands for that gap",
                header.id
            );
            service.recorder.call(move |it| {
                let (file, mut writer) = it.storage.create(&header)?;
                writer.append(&Fact::Loss(gap));
                writer.append(&Fact::End(End { time: to, ..End::default() }));
                it.storage.finish(&file, writer)
            })??;
            service.tell(Notice::Warning(warning))?;
        }
        Ok(node)
    }

    pub fn describe(&self, mut header: Header) -> Header {
        header.attributes.push(("k8s.node.name".into(), self.name.clone()));
        header
    }

    /// If this fails, the next gap is only longer than it was.
    pub fn note_watching(&self) {
        let _ = self.mark.set_modified(SystemTime::now());
    }
}
