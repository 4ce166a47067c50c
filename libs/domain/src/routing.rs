//! Which data may go to which provider. The operator and the broker each apply these rules.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::reason::{Problem, Reason};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
pub enum TaskType {
    FailureSummary,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, strum::Display)]
pub enum DataClass {
    Public,
    Internal,
    Confidential,
    Restricted,
    SourceCode,
    SecurityEvidence,
    PersonalData,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
pub enum Locality {
    InCluster,
    OnPremises,
    #[default]
    External,
}

/// What the rules need to know about a provider.
#[derive(Debug)]
pub struct Destination<'a> {
    pub name: &'a str,
    pub suspended: bool,
    pub locality: Locality,
    /// `None` accepts every class: no model sees the data.
    pub allowed_classes: Option<&'a [DataClass]>,
}

impl Destination<'_> {
    /// Whether evidence of these classes may be sent here.
    pub fn admits(&self, classes: &[DataClass]) -> Result<(), Problem> {
        let name = self.name;
        if self.suspended {
            return Err(Reason::Suspended.because(format!("AiProvider {name} is suspended.")));
        }
        if self.locality != Locality::InCluster {
            return Err(Reason::EgressNotAllowed.because(format!(
                "AiProvider {name} has locality {}, and evidence may not leave the cluster. \
                 If its URL is inside the cluster, set spec.endpoint.locality to InCluster.",
                self.locality
            )));
        }
        match classes.iter().find(|class| self.allowed_classes.is_some_and(|allowed| !allowed.contains(class))) {
            Some(class) => Err(Reason::DataClassNotAllowed
                .because(format!("The evidence is {class}, which is not in allowedDataClasses of AiProvider {name}."))),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const OPEN: Destination = Destination {
        name: "p",
        suspended: false,
        locality: Locality::InCluster,
        allowed_classes: Some(&[DataClass::Public, DataClass::Internal]),
    };

    fn refusal(destination: Destination, class: DataClass) -> Option<Reason> {
        destination.admits(&[DataClass::Public, class]).err().map(|problem| problem.reason)
    }

    #[test]
    fn evidence_stays_in_the_cluster() {
        assert_eq!(refusal(OPEN, DataClass::Internal), None);
        for locality in [Locality::OnPremises, Locality::External] {
            assert_eq!(refusal(Destination { locality, ..OPEN }, DataClass::Public), Some(Reason::EgressNotAllowed));
        }
    }

    #[test]
    fn every_class_must_be_allowed_unless_no_model_sees_it() {
        assert_eq!(refusal(OPEN, DataClass::SourceCode), Some(Reason::DataClassNotAllowed));
        assert_eq!(refusal(Destination { allowed_classes: None, ..OPEN }, DataClass::Restricted), None);
    }

    #[test]
    fn a_suspended_provider_takes_nothing() {
        assert_eq!(refusal(Destination { suspended: true, ..OPEN }, DataClass::Public), Some(Reason::Suspended));
    }
}
