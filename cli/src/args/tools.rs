//! The commands that check an installation, and that serve other programs.

use std::path::PathBuf;

use forgeyard_domain::routing::DataClass;
use jiff::SignedDuration;

use super::{RedactionArgs, duration, variant};

#[derive(clap::Args)]
pub(crate) struct Doctor {
    /// How long the cluster and the broker each have to answer
    #[arg(long, default_value = "30s", value_parser = duration)]
    pub(crate) timeout: SignedDuration,
}

#[derive(clap::Args)]
pub(crate) struct Mcp {
    /// A folder whose logs the client may have read. The default is the working directory and the temporary one, unless it holds your home directory
    #[arg(long = "root", value_name = "FOLDER", value_hint = clap::ValueHint::DirPath)]
    pub(crate) roots: Vec<PathBuf>,
    /// A class of text to give the client besides Public and Internal, if you may read it, such as SourceCode
    #[arg(long, value_name = "CLASS", value_delimiter = ',', value_parser = variant::<DataClass>)]
    pub(crate) show_class: Vec<DataClass>,
    #[command(flatten)]
    pub(crate) redaction: RedactionArgs,
}

#[derive(clap::Args)]
pub(crate) struct Completions {
    /// The shell
    pub(crate) shell: clap_complete::Shell,
}
