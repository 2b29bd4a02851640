//! Helpers for the wording of messages: quoting, listing, and suggesting a name.

/// The name among `known` that `written` is most likely a typo of.
pub fn nearest<S: AsRef<str>>(written: &str, known: impl IntoIterator<Item = S>) -> Option<S> {
    // Edit distance costs the product of the lengths, and a name this long is no typo.
    const MAX_NAME_BYTES: usize = 100;
    if written.len() > MAX_NAME_BYTES {
        return None;
    }
    let written = written.to_lowercase();
    let allowed = written.chars().count().div_ceil(3);
    known
        .into_iter()
        .filter(|name| name.as_ref().len().abs_diff(written.len()) <= allowed)
        .map(|name| (strsim::osa_distance(&written, &name.as_ref().to_lowercase()), name))
        .filter(|(distance, _)| *distance <= allowed && *distance < written.len())
        .min_by(|(a, first), (b, second)| (a, first.as_ref()).cmp(&(b, second.as_ref())))
        .map(|(_, name)| name)
}

/// A user's text in backticks, cut to a length that suits a message.
pub fn quoted(text: impl std::fmt::Display) -> String {
    const MAX_CHARS: usize = 60;
    let text = text.to_string();
    let shown = text.chars().take(MAX_CHARS).map(|c| if c.is_control() { ' ' } else { c });
    let ellipsis = if text.chars().nth(MAX_CHARS).is_some() { "…" } else { "" };
    format!("`{}{ellipsis}`", shown.collect::<String>())
}

/// Lists alternatives as `` `a`, `b` or `c` ``.
pub fn one_of<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> String {
    let mut names: Vec<_> = names.into_iter().map(|name| quoted(name.as_ref())).collect();
    let last = names.pop().unwrap_or_default();
    if names.is_empty() { last } else { format!("{} or {last}", names.join(", ")) }
}
