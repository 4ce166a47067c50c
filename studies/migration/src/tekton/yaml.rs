//! Writing YAML for people. serde_yaml leaves `on` and `yes` bare, which Kubernetes reads as booleans, and writes a
//! script with a tab or a trailing space as one quoted line.

use forgeyard_domain::text::is_hidden;
use regex::regex;
use serde_json::Value;

/// Fields that are null or an empty list are left out, but for a `value`.
pub(super) fn write(value: &Value) -> String {
    let mut text = String::new();
    block(value, 0, &mut text);
    text
}

fn fields(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    let is_set = |(key, value): &(&String, &Value)| {
        !value.is_null() && (*key == "value" || value.as_array().is_none_or(|it| !it.is_empty()))
    };
    value.as_object().into_iter().flatten().filter(is_set)
}

/// The first line's indent has been written.
fn block(map: &Value, indent: usize, text: &mut String) {
    let margin = " ".repeat(indent);
    for (at, (key, value)) in fields(map).enumerate() {
        text.extend([if at == 0 { "" } else { &margin }, key, ":"]);
        match value {
            Value::Object(_) => {
                text.extend(["\n", &margin, "  "]);
                block(value, indent + 2, text);
            }
            Value::Array(items) if items.iter().any(Value::is_object) => {
                text.push('\n');
                for (at, item) in items.iter().enumerate() {
                    let is_apart = at > 0 && matches!(&**key, "tasks" | "finally");
                    text.extend([if is_apart { "\n" } else { "" }, &margin, "  - "]);
                    block(item, indent + 4, text);
                }
            }
            Value::Array(items) => {
                let items: Vec<_> = items.iter().map(|item| scalar(item, true)).collect();
                text.extend([" [", &items.join(", "), "]\n"]);
            }
            Value::String(lines) if suits_a_block(lines) => {
                text.push_str(if lines.ends_with('\n') { " |\n" } else { " |-\n" });
                for line in lines.lines() {
                    text.extend(if line.is_empty() { ["", "", "", "\n"] } else { [&margin, "  ", line, "\n"] });
                }
            }
            _ => text.extend([" ", &scalar(value, false), "\n"]),
        }
    }
}

fn suits_a_block(text: &str) -> bool {
    text.contains('\n')
        && !text.starts_with(char::is_whitespace)
        && !text.ends_with("\n\n")
        && !text.contains(needs_escape)
}

fn scalar(value: &Value, in_list: bool) -> String {
    let is_plain = |text: &&str| {
        regex!(r"^[A-Za-z$/_][A-Za-z0-9_ $()./:@,'=+-]*$").is_match(text)
            && !regex!(r"(?i)^(?:y|n|yes|no|on|off|true|false|null)$|: |[: ]$|^_").is_match(text)
            && !(in_list && text.contains([',', ':']))
    };
    let escaped = |c: char| if needs_escape(c) { format!("\\U{:08X}", u32::from(c)) } else { c.to_string() };
    value.as_str().filter(is_plain).map_or_else(|| value.to_string().chars().map(escaped).collect(), str::to_owned)
}

/// What a reader would not see, and what YAML forbids.
fn needs_escape(c: char) -> bool {
    is_hidden(c) || matches!(c, '\u{fffe}' | '\u{ffff}')
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};
    use serde_json::json;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]
        #[test]
        fn any_text_reads_back_as_it_was(text in "(on|no|1e3|[a-c0-9 \t\n:#,'\"$()|>&*{}é\r\u{1b}\u{85}\u{2028}\u{202e}\\[\\]\\\\-]){0,12}") {
            let value = json!({"a": text, "b": [text, text], "c": [{"d": text, "e": 1}]});
            prop_assert_eq!(serde_yaml::from_str::<serde_json::Value>(&super::write(&value)).unwrap(), value);
        }
    }
}
