//! Which classes a task's evidence has. Every source can add one, and only an admin's policy can take one away.

use std::collections::BTreeSet;

use forgeyard_crds::{DATA_CLASS_LABEL, Policies};
use forgeyard_domain::{
    reason::{Problem, Reason},
    routing::DataClass,
};
use serde_json::json;

/// What was read, apart from the policies.
pub(crate) struct Marks<'a> {
    /// By the task's author, or with an upload.
    pub(crate) stated: &'a [DataClass],
    pub(crate) labels: &'a BTreeSet<(String, String)>,
    /// Everything that a model could be sent.
    pub(crate) texts: &'a [&'a str],
}

pub(crate) fn classes(policies: &Policies, marks: &Marks) -> Result<Vec<DataClass>, Problem> {
    let mut classes: BTreeSet<_> = policies.classes().into_iter().chain(marks.stated.iter().copied()).collect();
    let labelled = marks.labels.iter().filter(|(key, _)| key == DATA_CLASS_LABEL);
    // Whoever mistyped a class meant to protect something.
    classes.extend(labelled.map(|(_, class)| serde_json::from_value(json!(class)).unwrap_or(DataClass::Restricted)));
    for rule in policies.class_rules() {
        let pattern = rule.compile().map_err(|_| {
            Reason::InvalidPolicy
                .because("An AiPolicy that applies has a wrong classification pattern. Its status says which.")
        })?;
        classes.extend(marks.texts.iter().any(|text| pattern.is_match(text)).then_some(rule.data_class));
    }
    // A provider that is trusted with more need not list Public.
    if classes.len() > 1 {
        classes.remove(&DataClass::Public);
    }
    Ok(classes.into_iter().collect())
}

#[cfg(test)]
mod tests {
    use forgeyard_crds::AiPolicy;
    use serde_json::Value;

    use super::{DataClass::*, *};

    fn of(classification: Value, stated: &[DataClass], label: Option<&str>) -> Vec<DataClass> {
        let policy = json!({"metadata": {"namespace": "system"}, "spec": {"classification": classification}});
        let all: [AiPolicy; 1] = [serde_json::from_value(policy).unwrap()];
        let labels = label.iter().map(|class| (DATA_CLASS_LABEL.to_owned(), (*class).to_owned())).collect();
        let marks = Marks { stated, labels: &labels, texts: &["ok\nCVE-2026-1 found"] };
        classes(&Policies::of(&all, "system", "ci", &Default::default()), &marks).unwrap()
    }

    #[test]
    fn an_author_or_a_label_can_raise_a_class_but_not_lower_it() {
        assert_eq!(of(json!({}), &[Public], Some("Public")), [Internal]);
        assert_eq!(of(json!({}), &[SourceCode], Some("PersonalData")), [Internal, SourceCode, PersonalData]);
        assert_eq!(of(json!({"dataClass": "Public"}), &[], None), [Public]);
        assert_eq!(of(json!({"dataClass": "Public"}), &[], Some("secret")), [Restricted]);
    }

    #[test]
    fn a_pattern_adds_its_class_only_where_it_matches() {
        let rules = json!([{"pattern": "^CVE-", "dataClass": "SecurityEvidence"}, {"pattern": "IBAN", "dataClass": "Restricted"}]);
        assert_eq!(of(json!({"rules": rules}), &[], None), [Internal, SecurityEvidence]);
    }
}
