//! Reaching an S3 bucket. Credentials come from the usual AWS variables.

use std::{sync::Arc, time::Duration};

use forgeyard_service::{Outbound, OutboundError};
use object_store::{
    ClientOptions, ObjectStore, RetryConfig,
    aws::AmazonS3Builder,
    client::{HttpClient, HttpConnector},
    prefix::PrefixStore,
};

use super::StoreError;

/// A task waits on the store, so an outage must end in an error well before the task's deadline.
const PATIENCE: Duration = Duration::from_secs(20);

#[derive(clap::Args)]
#[group(id = "s3-settings")]
pub(super) struct Settings {
    /// Keep the store in this bucket
    #[arg(long, conflicts_with_all = ["store", "store_is_temporary"])]
    s3_bucket: Option<String>,
    /// The store's folder in the bucket
    #[arg(long, default_value = "")]
    s3_prefix: String,
    /// The server's URL, if it is not Amazon's
    #[arg(long)]
    s3_endpoint: Option<String>,
    #[arg(long)]
    s3_region: Option<String>,
}

/// Gives the bucket's client the installation's proxy and private CA.
#[derive(Debug)]
struct Ours(reqwest::Client);

impl HttpConnector for Ours {
    fn connect(&self, _: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(self.0.clone()))
    }
}

impl Settings {
    pub(super) fn connect(&self, outbound: &Outbound) -> Result<Option<Arc<dyn ObjectStore>>, StoreError> {
        let Some(bucket) = &self.s3_bucket else { return Ok(None) };
        let http = reqwest::Client::builder().timeout(PATIENCE);
        // A proxy could read what goes over plain HTTP.
        let is_plain = self.s3_endpoint.as_ref().is_some_and(|url| url.starts_with("http://"));
        let http = if is_plain { outbound.direct(http) } else { outbound.proxied(http) }?;
        let mut builder = AmazonS3Builder::from_env()
            .with_bucket_name(bucket)
            .with_retry(RetryConfig { max_retries: 4, retry_timeout: PATIENCE, ..RetryConfig::default() })
            .with_http_connector(Ours(http.build().map_err(OutboundError::from)?));
        if let Some(url) = &self.s3_endpoint {
            builder = builder.with_endpoint(url.trim_end_matches('/'));
        }
        if let Some(region) = &self.s3_region {
            builder = builder.with_region(region);
        }
        Ok(Some(Arc::new(PrefixStore::new(builder.build()?, self.s3_prefix.as_str()))))
    }
}
