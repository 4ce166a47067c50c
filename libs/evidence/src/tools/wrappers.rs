pub(crate) fn unwrap(line: &str) -> &str {
    line
}
