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

    #[command(flatten)]
    settings: Settings,
}

impl Attach {
    pub fn run(self, store: &Store) -> Result<ExitCode> {
        let (Attach { container, pid, cgroup, wait, settings }, ended) = (self, output::summary);
        attach::Attach { container, pid, cgroup, wait, plan: settings.plan(store)?, ended }.record()
    }
}

fn container(text: &str) -> Result<String, &'static str> {
    let name = text.strip_prefix('/').unwrap_or(text);
    let rule =
        "a container's name or ID is a letter or digit, and then any of those, `_`, `.` and `-`";
    engine::is_name(name).then(|| name.into()).ok_or(rule)
}
