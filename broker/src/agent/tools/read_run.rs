//! ReadRun: what Kubernetes knows of the subject's pods.

use forgeyard_domain::text::counted;

use super::{Nothing, Output, Reach};
use crate::step::StepError;

pub(super) async fn run(reach: &mut Reach<'_>, _: Nothing) -> Result<Output, StepError> {
    let pods = reach.pods().await?;
    let chunks = reach.stated("tool/ReadRun", &forgeyard_sources::describe(&pods))?;
    Ok(Output {
        message: format!("Read the status of {}.", counted(pods.len() as i64, "pod")),
        chunks,
        ..Output::default()
    })
}
