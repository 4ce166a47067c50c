//! The console as a process.

use std::io::{BufRead, BufReader};

use tokio::runtime::Runtime;

use super::*;

pub struct Console {
    /// With no slash at its end.
    pub url: String,
    pub _process: Process,
}

pub struct Reply {
    pub status: u16,
    pub headers: reqwest::header::HeaderMap,
    pub body: String,
}

impl Person {
    pub fn console(&self, flags: &str) -> Console {
        let ((told, telling), words) = (std::io::pipe().unwrap(), format!("ai ui --port 0 {flags}"));
        let process = Process::start(self.command(binary("forgeyard")).args(words.split_whitespace()).stdout(telling));
        let line = BufReader::new(told).lines().next().expect("the console did not start").unwrap();
        Console { url: line.rsplit(' ').next().unwrap().trim_end_matches('/').to_owned(), _process: process }
    }
}

impl Console {
    /// `route` is a method and a path. A body is JSON, unless a header says otherwise.
    pub fn send(&self, route: &str, headers: &[(&str, &str)], body: &str) -> Reply {
        let (method, path) = route.split_once(' ').unwrap();
        let http = reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none()).build().unwrap();
        let mut request = http.request(method.parse().unwrap(), format!("{}{path}", self.url)).body(body.to_owned());
        let json = [("content-type", "application/json")].into_iter().filter(|_| !body.is_empty());
        let all = json.chain(headers.iter().copied()).collect::<std::collections::BTreeMap<_, _>>();
        request = all.into_iter().fold(request, |request, (name, value)| request.header(name, value));
        Runtime::new().unwrap().block_on(async {
            let response = request.send().await.unwrap();
            let (status, headers) = (response.status().as_u16(), response.headers().clone());
            Reply { status, headers, body: response.text().await.unwrap() }
        })
    }
}

impl Reply {
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|_| panic!("{}: {}", self.status, self.body))
    }
}
