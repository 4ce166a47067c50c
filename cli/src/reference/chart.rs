//! The chart's values, from the comments in values.yaml.

use super::{root, table};

pub(super) fn page() -> String {
    let text = std::fs::read_to_string(root().join("charts/forgeyard-ai/values.yaml")).unwrap();
    let all: serde_json::Value = serde_yaml::from_str(&text).unwrap();
    let (mut path, mut comment, mut rows) = (Vec::new(), Vec::new(), Vec::new());
    for line in text.lines() {
        if let Some(words) = line.trim_start().strip_prefix("# ") {
            // An indented comment is an example, which a table cannot show.
            comment.extend(Some(words).filter(|words| !words.starts_with(' ')));
        } else if let Some((key, rest)) = line.split_once(':') {
            path.truncate((key.len() - key.trim_start().len()) / 2);
            path.push(key.trim_start());
            let Some(value) = all.pointer(&format!("/{}", path.join("/"))) else { continue };
            let is_group = rest.is_empty() && value.is_object();
            if !is_group || !comment.is_empty() {
                let default = if is_group { String::new() } else { format!("`{value}`") };
                rows.push([format!("`{}`", path.join(".")), default, std::mem::take(&mut comment).join(" ")]);
            }
        }
    }
    let values = table(["Value", "Default", "Meaning"], rows);
    format!("# Chart values\n\n[values.yaml](../../charts/forgeyard-ai/values.yaml) has examples too.\n\n{values}")
}
