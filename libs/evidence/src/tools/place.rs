//! `file:line`, as most tools write it.

/// The file and line that a text begins with, and what follows them.
pub(crate) fn leading_place(text: &str) -> Option<(&str, &str, &str)> {
    let is_path = |byte: u8| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"_-./\\@+~".contains(&byte);
    let drive = if matches!(text.as_bytes(), [_, b':', b'\\', ..]) { 2 } else { 0 };
    let length = drive + text.bytes().skip(drive).take(300).position(|byte| !is_path(byte))?;
    let (file, rest) = text.split_at_checked(length)?;
    let rest = rest.strip_prefix(':')?;
    let (line, rest) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
    let (_, extension) = file.rsplit_once('.')?;
    let is_file = extension.len() <= 7 && extension.starts_with(|c: char| c.is_ascii_alphabetic());
    // A host and port look much the same.
    let is_host = file.starts_with("//")
        || ["com", "org", "net", "io", "dev", "local", "svc", "example", "test"].contains(&extension);
    (is_file && !is_host && (1..=7).contains(&line.len())).then_some((file, line, rest))
}

/// Every file and line in a text.
pub(crate) fn places(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.split([' ', '\t', '\n', '(', '[', '\'', '"']).filter_map(leading_place).map(|(file, line, _)| (file, line))
}

/// Whether a file is a dependency's or the runtime's.
pub(crate) fn is_foreign(file: &str) -> bool {
    const FOLDERS: &str =
        "node_modules/|site-packages/|/gems/|/usr/lib|/usr/local/|/usr/include/|/rustc/|/pkg/mod/|vendor/";
    super::text::holds(file, FOLDERS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_are_told_from_hosts_and_times() {
        let text = r"12:30:01 db.example:5432 10.0.0.1:80 https://a.b:443 (Cart.java:7) src/é.rs:88:5: C:\a\b.cs:3";
        assert_eq!(places(text).collect::<Vec<_>>(), [("Cart.java", "7"), ("src/é.rs", "88"), (r"C:\a\b.cs", "3")]);
    }
}
