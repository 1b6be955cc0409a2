//! Shows how far the baseline has come with its copies, if standard error is a terminal.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

#[derive(Default)]
pub struct Copying(Option<ProgressBar>);

impl Copying {
    pub fn show(&mut self, files: u64, of: u64) {
        let bar = self.0.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("copying the project {wide_bar} {pos} files");
            let bar = style.map_or(ProgressBar::hidden(), |it| ProgressBar::new(of).with_style(it));
            bar.with_finish(ProgressFinish::AndClear)
        });
        bar.set_length(of);
        bar.set_position(files);
    }

    pub fn clear(&mut self) {
        self.0 = None;
    }
}
