//! Shows how far the baseline has come with its copies, if standard error is a terminal.

use indicatif::{HumanBytes, HumanCount, ProgressBar, ProgressFinish};

#[derive(Default)]
pub struct Copying(Option<ProgressBar>);

impl Copying {
    /// How much there is in all is known only at the end.
    pub fn show(&mut self, files: u64, bytes: u64) {
        let new = || ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
        let (bar, files, bytes) =
            (self.0.get_or_insert_with(new), HumanCount(files), HumanBytes(bytes));
        bar.set_message(format!("copying the project: {files} files, {bytes}"));
        bar.tick();
    }

    pub fn clear(&mut self) {
        self.0 = None;
    }
}
