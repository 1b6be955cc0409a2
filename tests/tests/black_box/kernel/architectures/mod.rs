//! A recording reads the same wherever it was made. Each here has the rows that its own machine read from it.

use serde_json::Value;
use turntrace_tests::Project;

#[test]
fn a_recording_of_either_architecture_reads_as_it_did_there() {
    let made: [(&[u8], &str); 2] = [
        (include_bytes!("x86_64.turntrace"), include_str!("x86_64.jsonl")),
        (include_bytes!("aarch64.turntrace"), include_str!("aarch64.jsonl")),
    ];
    for (recording, rows) in made {
        let project = Project::new();
        std::fs::write(project.path("made"), recording).unwrap();
        project.turntrace("verify --recording ./made").succeeds();
        let read =
            |flag| project.turntrace(&format!("export --recording ./made --format jsonl {flag}"));
        let here = ["", "--events"].map(|flag| read(flag).succeeds().json_lines()).concat();
        assert_eq!(here.len(), rows.lines().count());
        for (here, there) in here.iter().zip(rows.lines()) {
            let there: Value = serde_json::from_str(there).unwrap();
            for (field, value) in there.as_object().unwrap().iter().filter(|it| it.0 != "note") {
                assert_eq!(here[field], *value, "{field} of {there}");
            }
        }
    }
}
