use std::path::Path;

use serde_json::{Value, json};

use super::*;

/// `make crds` sets FORGEYARD_WRITE_CRDS to bring the files up to date.
#[test]
fn the_committed_manifests_match_the_types() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    for crd in definitions() {
        let yaml = format!("# Generated from the Rust types by `make crds`.\n{}", serde_yaml::to_string(&crd).unwrap());
        for folder in ["manifests", "../charts/forgeyard-ai/files/crds"] {
            let path = root.join(folder).join(format!("{}.yaml", crd.spec.names.plural));
            if std::env::var_os("FORGEYARD_WRITE_CRDS").is_some() {
                std::fs::write(&path, &yaml).unwrap();
            }
            assert!(std::fs::read_to_string(&path).unwrap() == yaml, "{} is stale: run `make crds`", path.display());
        }
    }
}

fn every_field(mut check: impl FnMut(&str, &Value)) {
    fn walk(path: &str, schema: &Value, check: &mut impl FnMut(&str, &Value)) {
        check(path, schema);
        for (name, child) in schema["properties"].as_object().into_iter().flatten() {
            walk(&format!("{path}.{name}"), child, check);
        }
        for child in [&schema["items"], &schema["additionalProperties"]].into_iter().filter(|child| child.is_object()) {
            walk(&format!("{path}[]"), child, check);
        }
    }
    for crd in definitions() {
        let schema = json!(crd.spec.versions[0].schema);
        for part in ["spec", "status"] {
            walk(
                &format!("{}.{part}", crd.spec.names.kind),
                &schema["openAPIV3Schema"]["properties"][part],
                &mut check,
            );
        }
    }
}

#[test]
fn every_field_is_described() {
    every_field(|path, field| assert!(path.ends_with("[]") || field["description"].is_string(), "{path}"));
}

#[test]
fn every_string_list_and_map_is_bounded() {
    every_field(|path, field| {
        let bound = match field["type"].as_str() {
            Some("string") if field["enum"].is_null() => "maxLength",
            Some("array") => "maxItems",
            Some("object") if field["additionalProperties"].is_object() => "maxProperties",
            _ => return,
        };
        assert!(field[bound].is_number(), "{path} has no {bound}");
    });
}

/// The API server takes a number that its format cannot hold, and the object could then not be read.
#[test]
fn every_number_in_a_spec_fits_its_type() {
    every_field(|path, field| {
        let is_bounded = field["minimum"].is_number() && field["maximum"].is_number();
        assert!(!path.contains(".spec") || field["type"] != "integer" || is_bounded, "{path}");
    });
}

#[test]
fn a_recommendation_has_no_defaults_that_could_alter_old_records() {
    every_field(|path, field| assert!(!path.contains(".recommendation") || field["default"].is_null(), "{path}"));
}

#[test]
fn every_crd_fits_client_side_apply() {
    for crd in definitions() {
        assert!(json!(crd).to_string().len() < 200 * 1024);
    }
}

#[test]
fn selectors_follow_kubernetes() {
    let labels = Labels::from([("team".to_owned(), "pay".to_owned())]);
    let matches = |selector: Value| serde_json::from_value::<LabelSelector>(selector).unwrap().matches(&labels);
    let expression = |key, operator, values: &[&str]| {
        matches(json!({"matchExpressions": [{"key": key, "operator": operator, "values": values}]}))
    };
    assert!(matches(json!({})) && matches(json!({"matchLabels": {"team": "pay"}})));
    assert!(!matches(json!({"matchLabels": {"team": "pay", "tier": "1"}})));
    assert!(expression("team", "In", &["a", "pay"]) && !expression("tier", "In", &["pay"]));
    assert!(expression("tier", "NotIn", &["1"]) && !expression("team", "NotIn", &["pay"]));
    assert!(expression("team", "Exists", &[]) && !expression("team", "DoesNotExist", &[]));
}
