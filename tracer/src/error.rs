//! Errors as users see them: a cause, and a remedy where there is one.

/// An error that comes with advice. It may sit anywhere in an [`anyhow::Error`]'s chain.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Hinted {
    pub message: String,
    pub hint: String,
}

/// Builds an error whose `hint` is printed on a line of its own.
pub fn hinted(message: impl Into<String>, hint: impl Into<String>) -> anyhow::Error {
    Hinted { message: message.into(), hint: hint.into() }.into()
}

/// The advice that `error` carries, if any.
pub fn hint(error: &anyhow::Error) -> Option<&str> {
    error
        .chain()
        .find_map(|cause| cause.downcast_ref::<Hinted>())
        .map(|hinted| hinted.hint.as_str())
}

/// Whether `error` only says that the reader of our output went away.
pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.chain().any(|cause| {
        let io = cause.downcast_ref::<std::io::Error>().map(std::io::Error::kind);
        let json = || cause.downcast_ref::<serde_json::Error>()?.io_error_kind();
        io.or_else(json) == Some(std::io::ErrorKind::BrokenPipe)
    })
}

/// The candidate that `wanted` is likeliest to be a mistyping of, if any is close.
pub fn nearest<'a>(wanted: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let (lower, length) = (wanted.to_lowercase(), wanted.chars().count());
    let most = (length / 3).min(3);
    let candidates =
        candidates.into_iter().filter(|it| it.chars().count().abs_diff(length) <= most);
    let distances = candidates.map(|it| (strsim::osa_distance(&lower, &it.to_lowercase()), it));
    distances.filter(|&(distance, it)| distance <= most && it != wanted).min().map(|it| it.1)
}

/// Puts a suggestion, if there is one, before the advice that `error` carries.
pub fn suggesting(error: anyhow::Error, meant: Option<&str>) -> anyhow::Error {
    let Some(meant) = meant else { return error };
    let advice = hint(&error).map(|hint| format!(" {hint}")).unwrap_or_default();
    hinted(format!("{error:#}"), format!("Did you mean {meant:?}?{advice}"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_close_word_is_suggested() {
        let near = |wanted| super::nearest(wanted, ["last", "setup", "7", "Review"]);
        let found = ["lsat", "review", "stup", "8", "first"].map(near);
        assert_eq!(found, [Some("last"), Some("Review"), Some("setup"), None, None]);
    }
}
