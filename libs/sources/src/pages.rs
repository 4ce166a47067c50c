//! Listing objects a page at a time, so that a long history costs no memory.

use std::fmt::Debug;

use k8s_openapi::serde::de::DeserializeOwned;
use kube::{Api, api::ListParams};

pub async fn each_listed<K: Clone + DeserializeOwned + Debug>(
    api: &Api<K>,
    page_size: u32,
    mut visit: impl FnMut(K),
) -> kube::Result<()> {
    let mut page = ListParams::default().limit(page_size);
    loop {
        let listed = api.list(&page).await?;
        listed.items.into_iter().for_each(&mut visit);
        page.continue_token = listed.metadata.continue_.filter(|token| !token.is_empty());
        if page.continue_token.is_none() {
            return Ok(());
        }
    }
}
