//! What the commands really print, against the published schemas.

use serde_json::{Value, json};
use turntrace_tests::Project;

use crate::{checkout, lossy, python, story};

const VALIDATE: &str = "from jsonschema import Draft202012Validator as V
faults = []
for path, documents in json.load(sys.stdin):
    schema = json.load(open(path))
    V.check_schema(schema)
    validator = V(schema | {'unevaluatedProperties': False})
    faults += [f'{path}: {e.message[:500]}' for d in documents for e in validator.iter_errors(d)]
print(json.dumps(faults))";

fn faults(project: &Project, outputs: &[(&str, Vec<Value>)]) -> Value {
    let path = |name| checkout().join(format!("docs/schemas/{name}.json"));
    let input: Vec<_> = outputs.iter().map(|(name, documents)| (path(name), documents)).collect();
    python(project, VALIDATE, &json!(input).to_string())
}

#[test]
fn real_outputs_fit_their_schemas() {
    let project = story();
    let rows = |flags| project.turntrace(&format!("export --format jsonl {flags}")).json_lines();
    let mut outputs = vec![("row", rows("")), ("event", rows("--events"))];
    for (name, words) in [
        ("receipt", "show"),
        ("list", "list"),
        ("verdicts", "check --deleted build/cache --renamed src/app.py src/main.py --ran rm"),
        ("verdicts", "check --said"),
        ("where", "where old.txt"),
        ("variable", "where --env HOME"),
        ("state", "state"),
        ("doctor", "doctor"),
        ("verification", "verify"),
    ] {
        outputs.push((name, vec![project.json(words)]));
    }
    project.isolate_network();
    project.record(
        "sleep 600 & TURNTRACE_CALL=c sh -c \"net tcp ::1 80 bind listen tcp ::1 80 connect \
        write 'CONNECT a.test:1 HTTP/1.0\n' unix gone connect; kill $!\"",
    );
    outputs.extend([
        ("row", rows("")),
        ("event", rows("--events")),
        ("receipt", vec![project.json("show")]),
    ]);
    outputs.push(("verdicts", vec![project.json("check --offline --listened 80")]));
    let eventful = crate::rows::eventful();
    outputs.push(("row", eventful.turntrace("export --format jsonl").json_lines()));
    outputs.extend(
        [("list", "list"), ("receipt", "show")].map(|it| (it.0, vec![eventful.json(it.1)])),
    );
    let lossy = lossy();
    outputs.push(("receipt", vec![lossy.json("show")]));
    outputs.push(("event", lossy.events().into_iter().filter(|it| it["op"] == "lost").collect()));
    assert!(outputs.iter().all(|(_, documents)| !documents.is_empty()));
    assert_eq!(faults(&project, &outputs), json!([]));

    let mut broken = eventful.json("show");
    broken["turns"][0]["changes"][0]["certain"] = "yes".into();
    assert_ne!(faults(&project, &[("receipt", vec![broken])]), json!([]));
}
