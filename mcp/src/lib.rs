//! The MCP server. Its client is a model, so it has the caller's credentials and less than the caller's authority:
//! it can ask, read and stop, and cannot approve, accept, apply, resume, report or say what a sandbox runs.

mod catalog;
mod error;
mod results;
mod roots;
mod schema;
mod server;
mod subject;
mod tools;

use forgeyard_client::{ClientError, Cluster, Location};
use forgeyard_domain::routing::DataClass;
use forgeyard_evidence::Redactor;
use kube::config::ExecInteractiveMode;

pub use self::{
    roots::{BadRoot, Roots},
    server::{ServeError, serve},
};

/// What the person who starts the server decides.
pub struct Settings {
    pub location: Location,
    /// For logs that are explained here.
    pub redactor: Redactor,
    pub roots: Roots,
    /// Besides those that a task's status quotes. No AiPolicy can tell where the client's model is.
    pub shown: Vec<DataClass>,
}

impl Settings {
    /// Anew for each call, so that the server starts with no cluster and follows a new login.
    async fn cluster(&self, namespace: Option<&str>) -> Result<Cluster, ClientError> {
        let mut config = self.location.config_without_retries().await?;
        // A login plugin that prompted would read the protocol's input.
        if let Some(plugin) = &mut config.auth_info.exec {
            plugin.interactive_mode = Some(ExecInteractiveMode::Never);
        }
        let cluster = self.location.connect_with(config)?;
        namespace.map_or(Ok(cluster.clone()), |namespace| cluster.within(namespace))
    }

    /// Why the client may not have text of these classes, if it may not.
    fn withholds(&self, classes: &[DataClass]) -> Option<String> {
        let class = classes.iter().find(|class| !class.is_shown() && !self.shown.contains(class))?;
        Some(format!(
            "its evidence is {class}, which this server does not give to its client. A person can read it with \
             `forgeyard ai recommendations show`, or start the server with --show-class {class}"
        ))
    }
}
