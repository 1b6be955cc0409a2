//! The files in docs/schemas are what the types say. `TURNTRACE_TEST_BLESS=1` writes them anew.
#![cfg(target_os = "linux")]

use std::fs;
use std::path::Path;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use turntrace::collector::front::diagnosis::Diagnosis;
use turntrace::render::{json, jsonl};
use turntrace::report::verification::Verification;

fn schema<T: JsonSchema>(name: &str) -> (String, String) {
    let generator = SchemaSettings::draft2020_12().for_serialize().into_generator();
    let mut schema = generator.into_root_schema_for::<T>();
    schema.insert("title".into(), format!("turntrace {name}").into());
    (format!("{name}.json"), serde_json::to_string_pretty(&schema).unwrap() + "\n")
}

#[test]
fn the_published_schemas_are_fresh() {
    let schemas = [
        schema::<json::receipt::Receipt>("receipt"),
        schema::<json::receipt::List>("list"),
        schema::<json::verdicts::Verdicts>("verdicts"),
        schema::<json::place::Where>("where"),
        schema::<json::state::State>("state"),
        schema::<json::state::Variable>("variable"),
        schema::<turntrace::render::undo::Document>("undo"),
        schema::<jsonl::Row>("row"),
        schema::<jsonl::EventRow>("event"),
        schema::<Diagnosis>("doctor"),
        schema::<Verification>("verification"),
    ];
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/schemas");
    for (name, text) in &schemas {
        if std::env::var_os("TURNTRACE_TEST_BLESS").is_some() {
            fs::write(folder.join(name), text).unwrap();
        }
        assert!(
            fs::read_to_string(folder.join(name)).is_ok_and(|published| published == *text),
            "docs/schemas/{name} is stale: run `TURNTRACE_TEST_BLESS=1 cargo test --test schemas`"
        );
    }
    assert_eq!(fs::read_dir(folder).unwrap().count(), schemas.len(), "a schema has no type");
}
