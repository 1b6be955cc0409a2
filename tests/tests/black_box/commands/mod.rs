mod bad_input;
mod export;
mod follow;
mod live;
mod log;
mod network;
mod privilege;
mod review;
mod run;
mod secrets;
mod short_forms;
mod show;
mod store;
mod verdicts;

use turntrace_tests::assert_has;

#[track_caller]
fn assert_lacks(output: &str, words: &[&str]) {
    for word in words {
        assert!(!output.contains(word), "{word:?} is in:\n{output}");
    }
}
