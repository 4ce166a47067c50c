//! The resources' fields, from their schemas.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::{cell, table};

/// A smaller object is quicker to read again than to look up.
const LEAST_FIELDS_TO_LINK: usize = 4;

#[derive(Default)]
struct Walk {
    /// By its fields, the kind and path at which an object has been described.
    seen: HashMap<String, (String, String)>,
    kind: String,
    rows: Vec<[String; 3]>,
}

pub(super) fn pages() -> Vec<(String, String)> {
    let mut all: Vec<_> = forgeyard_crds::definitions().into_iter().map(|crd| json!(crd)["spec"].take()).collect();
    // What is described first is linked to by the rest: AiTask before the other kinds, and each spec before any status.
    all.sort_by_key(|crd| crd["names"]["kind"] != "AiTask");
    let (mut walk, mut pages) = (Walk::default(), all.iter().map(heading).collect::<Vec<_>>());
    for part in ["spec", "status"] {
        for (crd, page) in all.iter().zip(&mut pages) {
            walk.kind = text(&crd["names"]["kind"]).to_owned();
            walk.fields(part, &schema(crd)["properties"][part]);
            *page += &format!("\n## {part}\n\n{}", table(["Field", "Type", "Meaning"], walk.rows.drain(..)));
        }
    }
    all.iter().map(|crd| text(&crd["names"]["kind"]).to_lowercase()).zip(pages).collect()
}

fn schema(crd: &Value) -> &Value {
    &crd["versions"][0]["schema"]["openAPIV3Schema"]
}

fn heading(crd: &Value) -> String {
    let scope = if crd["scope"] == "Cluster" { "cluster-wide" } else { "namespaced" };
    let version = format!("{}/{}", text(&crd["group"]), text(&crd["versions"][0]["name"]));
    format!("# {}\n\n`{version}`, {scope}. {}\n", text(&crd["names"]["kind"]), cell(text(&schema(crd)["description"])))
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// What a list or a map holds, and what that adds to a path.
fn innermost(schema: &Value) -> (&Value, &str) {
    match (schema.get("items"), schema.get("additionalProperties")) {
        (Some(item), _) => (item, "[]"),
        (_, Some(entry)) if entry.is_object() => (entry, ".*"),
        _ => (schema, ""),
    }
}

fn type_of(schema: &Value) -> String {
    match (innermost(schema), schema["enum"].as_array()) {
        ((item, "[]"), _) => format!("list of {}", type_of(item)),
        ((entry, ".*"), _) => format!("map to {}", type_of(entry)),
        (_, Some(choices)) if choices.contains(&json!("BrokerUnavailable")) => "[reason](../reasons.md)".to_owned(),
        (_, Some(choices)) => {
            choices.iter().filter_map(Value::as_str).map(|it| format!("`{it}`")).collect::<Vec<_>>().join(", ")
        }
        _ => schema["type"].as_str().unwrap_or("number or string").to_owned(),
    }
}

impl Walk {
    fn fields(&mut self, path: &str, object: &Value) {
        for (name, field) in object["properties"].as_object().into_iter().flatten() {
            let ((inner, suffix), path) = (innermost(field), format!("{path}.{name}"));
            let is_required = object["required"].as_array().is_some_and(|all| all.contains(&json!(name)));
            let mut meaning = text(&field["description"]).to_owned();
            meaning.extend((is_required && path.starts_with("spec")).then_some(" Required."));
            meaning.extend(field.get("default").map(|default| format!(" Default `{default}`.")));
            let earlier = self.described(&path, &inner["properties"]);
            meaning.extend(earlier.iter().map(String::as_str));
            self.rows.push([format!("`{}`", path.split_once('.').unwrap().1), type_of(field), meaning]);
            if earlier.is_none() {
                self.fields(&format!("{path}{suffix}"), inner);
            }
        }
    }

    /// Says where, if these fields have been described already.
    fn described(&mut self, path: &str, fields: &Value) -> Option<String> {
        fields.as_object().filter(|fields| fields.len() >= LEAST_FIELDS_TO_LINK)?;
        let here = (self.kind.clone(), path.to_owned());
        let first @ (kind, at) = &*self.seen.entry(fields.to_string()).or_insert(here.clone());
        (*first != here).then(|| format!(" Its fields are those of `{at}` in [{kind}]({}.md).", kind.to_lowercase()))
    }
}
