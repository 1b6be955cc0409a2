//! How a score decides the fate of a claim.

/// The least log-odds for each fate of a claim. They were chosen on messages that were not trained on.
pub struct Bars {
    /// A claim that may accuse stays so. Such claims are seldom wrong, so this bar is low.
    pub accuse: f32,
    /// A weak claim stays.
    pub keep: f32,
    /// A weak claim is added.
    pub add: f32,
}

impl Bars {
    /// Lowers a claim by one step if its `score` is too low. Returns whether it still stands.
    pub fn hold(&self, score: f32, weak: &mut bool) -> bool {
        let stands = !*weak || score >= self.keep;
        *weak |= score < self.accuse;
        stands
    }
}
