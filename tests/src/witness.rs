//! The ways in which the probe can learn the file that the kernel resolved.

use std::sync::OnceLock;
use std::{env, fmt};

use crate::Project;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Witness {
    Fentry,
    Ctime,
    None,
}

impl Witness {
    /// Each that works on this kernel, best first, and last `None`.
    ///
    /// The list comes from the binary under test, so a broken witness would only drop out of it. Hence there must
    /// be a real one, and the one that `TURNTRACE_TEST_WITNESS` names, unless that is `none`.
    pub fn available() -> &'static [Witness] {
        static FOUND: OnceLock<Vec<Witness>> = OnceLock::new();
        FOUND.get_or_init(|| {
            let report = Project::new().json("doctor");
            let works = |name: &str| report["witnesses"][name] == true;
            let wanted = env::var("TURNTRACE_TEST_WITNESS").ok();
            if wanted.as_deref() == Some("none") {
                assert_eq!(report["witness"], "none", "this kernel should have no witness");
                return vec![Self::None];
            }
            if let Some(wanted) = wanted {
                assert!(works(&wanted), "this kernel should have the {wanted} witness: {report:#}");
            }
            let mut found: Vec<_> = [Self::Fentry, Self::Ctime]
                .into_iter()
                .filter(|it| works(&it.to_string()))
                .collect();
            assert!(
                !found.is_empty(),
                "the tests need a kernel with fentry or the ctime tracepoints: {report:#}"
            );
            found.push(Self::None);
            found
        })
    }

    /// The flag that forces it.
    pub fn flag(self) -> String {
        format!("--witness {self}")
    }
}

impl fmt::Display for Witness {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Fentry => "fentry",
            Self::Ctime => "ctime",
            Self::None => "none",
        })
    }
}
