//! `turntrace attach`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::output;
use super::settings::Settings;
use crate::collector::engine;
use crate::collector::front::attach;
use crate::journal::store::Store;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("target").required(true).multiple(true))]
pub struct Attach {
    /// A container of Docker or Podman, by name or ID
    #[arg(long, group = "target", value_name = "NAME", value_parser = container)]
    container: Vec<String>,

    /// A process, with its present and future descendants
    #[arg(long, group = "target", value_parser = clap::value_parser!(u32).range(1..))]
    pid: Vec<u32>,

    /// A folder of the cgroup v2 hierarchy, with all that is or comes into it
    #[arg(long, group = "target", value_name = "DIR")]
    cgroup: Vec<PathBuf>,

    /// Wait for the containers, and follow them when they are restarted or recreated
    #[arg(long, requires = "container")]
    wait: bool,

    /// A folder of the cgroup v2 hierarchy: each container that is or starts below it gets a recording
    #[arg(long, group = "target", value_name = "DIR", conflicts_with_all = ["container", "pid", "cgroup"])]
    under: Vec<PathBuf>,

    /// Keep to the containers that have this annotation, or whose pod has it
    #[arg(long, value_name = "KEY=VALUE", value_parser = annotation)]
    #[arg(requires = "under", conflicts_with_all = ["container", "pid", "cgroup"])]
    annotation: Vec<(String, String)>,

    /// Be this node's service: name it in each recording, and store any break in watching as a gap
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    #[arg(requires = "under", conflicts_with_all = ["container", "pid", "cgroup"])]
    node: Option<String>,

    #[command(flatten)]
    settings: Settings,
}

impl Attach {
    pub fn run(self, store: &Store) -> Result<ExitCode> {
        let Attach { container, pid, cgroup, wait, under, annotation, node, settings } = self;
        let (plan, ended) = (settings.plan(store)?, output::summary);
        attach::Attach { container, pid, cgroup, wait, under, annotation, node, plan, ended }
            .record()
    }
}

fn container(text: &str) -> Result<String, &'static str> {
    let name = text.strip_prefix('/').unwrap_or(text);
    let rule =
        "a container's name or ID is a letter or digit, and then any of those, `_`, `.` and `-`";
    engine::is_name(name).then(|| name.into()).ok_or(rule)
}

fn annotation(text: &str) -> Result<(String, String), &'static str> {
    let pair = text.split_once('=').filter(|(key, _)| !key.is_empty());
    pair.map(|(key, value)| (key.into(), value.into())).ok_or("an annotation is KEY=VALUE")
}
