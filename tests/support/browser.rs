//! A real Chromium.

use std::{
    path::Path,
    process::{Command, Stdio},
};

use fantoccini::{ClientBuilder, Locator};
use hyper_util::client::legacy::connect::HttpConnector;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::runtime::Runtime;

use super::*;

pub(crate) struct Browser {
    client: fantoccini::Client,
    runtime: Runtime,
    _driver: Process,
    _profile: TempDir,
}

impl Browser {
    pub(crate) fn start() -> Self {
        let (port, profile, runtime) = (free_port(), tempfile::tempdir().unwrap(), Runtime::new().unwrap());
        let driver = Process::start(Command::new("chromedriver").arg(format!("--port={port}")).stdout(Stdio::null()));
        until(|| std::net::TcpStream::connect(("127.0.0.1", port)).is_ok(), |is_up| *is_up);
        let is_root = run(Command::new("id").arg("-u"), "").unwrap().trim() == "0";
        let flags = format!(
            "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync \
             --disable-component-update --disable-dev-shm-usage --no-proxy-server --window-size=1280,900 --user-data-dir={} {}",
            profile.path().display(),
            if is_root { "--no-sandbox" } else { "" }
        );
        let options = json!({"goog:chromeOptions": {"args": flags.split_whitespace().collect::<Vec<_>>()}});
        let mut builder = ClientBuilder::new(HttpConnector::new());
        builder.capabilities(options.as_object().unwrap().clone());
        let client = runtime.block_on(builder.connect(&format!("http://127.0.0.1:{port}"))).unwrap();
        Self { client, runtime, _driver: driver, _profile: profile }
    }

    pub(crate) fn open(&self, url: &str) {
        self.runtime.block_on(self.client.goto(url)).unwrap();
        until(|| self.eval("return document.body && document.readyState"), |state| state == "complete");
    }

    /// A function's body, which may return a promise.
    #[track_caller]
    pub(crate) fn eval(&self, script: &str) -> Value {
        self.runtime.block_on(self.client.execute(script, Vec::new())).unwrap()
    }

    /// Those of all that match. It gives none while a page is loading.
    pub(crate) fn texts(&self, css: &str) -> Vec<String> {
        let script = "return [...document.querySelectorAll(arguments[0])].map(it => it.textContent.trim())";
        let found = self.runtime.block_on(self.client.execute(script, vec![json!(css)]));
        serde_json::from_value(found.unwrap_or_default()).unwrap_or_default()
    }

    /// Waits until something that matches holds these words.
    #[track_caller]
    pub(crate) fn sees(&self, css: &str, words: &str) {
        until(|| (self.texts(css), self.texts("main")), |(texts, _)| texts.iter().any(|text| text.contains(words)));
    }

    /// Clicks the first link or button on the page whose text holds these words, and waits for the next page.
    #[track_caller]
    pub(crate) fn click(&self, words: &str) {
        let path = format!("//main//*[self::a or self::button][contains(., '{words}')]");
        self.eval("window.isOld = true; window.oldUrl = location.href");
        let click = async || self.client.find(Locator::XPath(&path)).await?.click().await;
        until(
            || self.runtime.block_on(click()).map_err(|error| (error.to_string(), self.texts("main"))),
            Result::is_ok,
        )
        .unwrap();
        let script = "return (!window.isOld || window.oldUrl != location.href) && document.readyState == 'complete'";
        until(|| self.runtime.block_on(self.client.execute(script, Vec::new())).unwrap_or_default(), |it| it == true);
    }

    /// Into a field, or with `body`, at the page. For a file input, these are paths on a line each.
    #[track_caller]
    pub(crate) fn type_in(&self, css: &str, keys: &str) {
        self.runtime.block_on(async { self.client.find(Locator::Css(css)).await?.send_keys(keys).await }).unwrap();
    }

    /// With FORGEYARD_TEST_SCREENSHOTS set to a folder, saves the whole page there.
    pub(crate) fn shoot(&self, name: &str) {
        let Some(folder) = std::env::var_os("FORGEYARD_TEST_SCREENSHOTS") else { return };
        let height = self.eval("return document.body.scrollHeight + outerHeight - innerHeight").as_u64().unwrap();
        self.resize(1280, height.clamp(600, 3000) as u32);
        let picture = self.runtime.block_on(self.client.screenshot()).unwrap();
        std::fs::write(Path::new(&folder).join(format!("{name}.png")), picture).unwrap();
        self.resize(1280, 900);
    }

    pub(crate) fn resize(&self, width: u32, height: u32) {
        self.runtime.block_on(self.client.set_window_size(width, height)).unwrap();
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = self.runtime.block_on(self.client.clone().close());
    }
}
