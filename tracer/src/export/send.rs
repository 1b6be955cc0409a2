//! Sending spans over OTLP/HTTP.

use std::io::{ErrorKind, Write};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;
use prost::Message;
use serde::de::DeserializeOwned;
use ureq::Agent;
use ureq::http::{self, HeaderValue, header};

use super::otel::Settings;
use super::proxy::{Route, user_and_host};
use crate::console::interrupt;
use crate::error::hinted;
use crate::render::otlp::proto::{Refusal, Request, Response};
use crate::report::text::{clip, count, one_line, safe};

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
const LONGEST_ANSWER: u64 = 4 << 20;

pub struct Sender {
    settings: Settings,
    route: Route,
    /// Never give up on a receiver that may come back.
    patient: bool,
    sent: u64,
    rejected: u64,
}

enum Setback {
    /// With how long the receiver asked us to wait.
    Passing(anyhow::Error, Option<Duration>),
    Lasting(anyhow::Error),
}

impl Sender {
    pub fn new(settings: Settings, patient: bool) -> Result<Sender> {
        let config = Agent::config_builder()
            .http_status_as_error(false)
            // A redirect would take the headers, and the keys in them, to another host.
            .max_redirects(0)
            .user_agent(concat!("turntrace/", env!("CARGO_PKG_VERSION")))
            .tls_config(settings.tls.clone());
        let route = Route::new(config, &settings.url, settings.proxy.clone())?;
        Ok(Sender { route, settings, patient, sent: 0, rejected: 0 })
    }

    /// The endpoint and its proxy, without a password or a query that may hold one.
    fn place(&self) -> String {
        let url = &self.settings.url;
        let way = self.settings.proxy.as_ref().map(|it| user_and_host(it.uri()).1);
        let way = way.map(|proxy| format!(" through the proxy {proxy}")).unwrap_or_default();
        format!("{}://{}{}{way}", url.scheme_str().unwrap_or(""), user_and_host(url).1, url.path())
    }

    pub fn send(&mut self, request: &Request) -> Result<()> {
        let response = self.deliver(&self.encode(request)?).with_context(|| match self.sent {
            0 => format!("cannot send to {}", self.place()),
            sent => format!("cannot send to {} after {}", self.place(), count(sent, "span")),
        })?;
        self.sent += request.spans() as u64;
        // What was partly taken is never sent again.
        if let Some(partial) = response.partial_success {
            self.rejected += u64::try_from(partial.rejected_spans).unwrap_or(0);
            if !partial.error_message.is_empty() {
                interrupt(&format!(
                    "the receiver says: {}",
                    quote(partial.error_message.as_bytes())
                ));
            }
        }
        Ok(())
    }

    pub fn finish(&self) -> Result<()> {
        let (sent, place) = (count(self.sent, "span"), self.place());
        ensure!(self.rejected == 0, "{place} rejected {} of {sent}", self.rejected);
        interrupt(&format!("sent {sent} to {place}"));
        Ok(())
    }

    fn encode(&self, request: &Request) -> Result<Vec<u8>> {
        let body = match self.settings.json {
            true => serde_json::to_vec(request)?,
            false => request.encode_to_vec(),
        };
        if !self.settings.gzip {
            return Ok(body);
        }
        let mut packer = GzEncoder::new(Vec::new(), Compression::fast());
        packer.write_all(&body)?;
        Ok(packer.finish()?)
    }

    fn deliver(&self, body: &[u8]) -> Result<Response> {
        let (start, mut backoff) = (Instant::now(), FIRST_PAUSE);
        let left = || match self.patient {
            true => self.settings.timeout,
            false => self.settings.timeout.map(|all| all.saturating_sub(start.elapsed())),
        };
        loop {
            let (error, asked) = match self.attempt(body, left()) {
                Ok(response) => return Ok(response),
                Err(Setback::Lasting(error)) => return Err(error),
                Err(Setback::Passing(error, asked)) => (error, asked),
            };
            let pause =
                backoff.mul_f64(0.75 + fastrand::f64() / 2.0).max(asked.unwrap_or_default());
            if !self.patient && left().is_some_and(|left| pause >= left) {
                let hint = "Sending again makes no duplicates. OTEL_EXPORTER_OTLP_TIMEOUT says how \
                    many milliseconds to keep trying.";
                return Err(hinted(format!("{error:#}"), hint));
            }
            interrupt(&format!("{error:#}; trying again in {:.1} s", pause.as_secs_f64()));
            std::thread::sleep(pause);
            backoff = (backoff * 2).min(LONGEST_PAUSE);
        }
    }

    fn attempt(&self, body: &[u8], timeout: Option<Duration>) -> Result<Response, Setback> {
        let Settings { headers, json, gzip, .. } = &self.settings;
        let Route { agent, url, headers: for_proxy } = &self.route;
        let mut request = agent.post(url).config().timeout_global(timeout).build();
        if let Some(all) = request.headers_mut() {
            let kind = if *json { "application/json" } else { "application/x-protobuf" };
            all.extend(for_proxy.clone());
            all.extend(headers.clone());
            all.insert(header::CONTENT_TYPE, HeaderValue::from_static(kind));
            all.extend(gzip.then(|| (header::CONTENT_ENCODING, HeaderValue::from_static("gzip"))));
        }
        let (head, mut body) = request.send(body).map_err(unanswered)?.into_parts();
        let answer = body.with_config().limit(LONGEST_ANSWER).read_to_vec().map_err(unanswered)?;
        let text = |name| head.headers.get(name).and_then(|value| value.to_str().ok());
        let kind = text(header::CONTENT_TYPE).unwrap_or_default();
        if head.status.is_success() {
            // A web page at the wrong path says 200 too.
            let response = decode(kind, &answer).filter(|_| !kind.contains("html"));
            let foreign = || hinted("the answer is not OTLP", "Is that the receiver's URL?");
            return response.ok_or_else(|| Setback::Lasting(foreign()));
        }
        let reason = decode::<Refusal>(kind, &answer).map(|it| it.message.into_bytes());
        let error = match quote(&reason.filter(|it| !it.is_empty()).unwrap_or(answer)) {
            reason if reason.is_empty() => anyhow!("the receiver answered {}", head.status),
            reason => anyhow!("the receiver answered {}: {reason}", head.status),
        };
        Err(match is_passing(head.status) {
            true => Setback::Passing(error, text(header::RETRY_AFTER).and_then(retry_after)),
            false => Setback::Lasting(error),
        })
    }
}

fn is_passing(status: http::StatusCode) -> bool {
    matches!(status.as_u16(), 429 | 502 | 503 | 504)
}

fn unanswered(error: ureq::Error) -> Setback {
    use ureq::Error::{ConnectionFailed, HostNotFound, Io, Timeout};
    // Only the text is kept, lest a broken connection pass for a closed standard output.
    let passing = |text: String| Setback::Passing(anyhow!(safe(text)), None);
    match error {
        // This is how a certificate that is not trusted comes.
        Io(error) if error.kind() == ErrorKind::InvalidData => {
            let hint = "For a private authority, set OTEL_EXPORTER_OTLP_CERTIFICATE.";
            Setback::Lasting(hinted(error.to_string(), hint))
        }
        Io(error) => passing(error.to_string()),
        Timeout(_) | HostNotFound | ConnectionFailed => passing(error.to_string()),
        error => Setback::Lasting(anyhow!(error.to_string())),
    }
}

fn decode<T: Message + Default + DeserializeOwned>(kind: &str, body: &[u8]) -> Option<T> {
    match kind.contains("json") && !body.is_empty() {
        true => serde_json::from_slice(body).ok(),
        false => T::decode(body).ok(),
    }
}

/// Seconds, or a date.
fn retry_after(text: &str) -> Option<Duration> {
    if let Ok(seconds) = text.parse() {
        return Some(Duration::from_secs(seconds));
    }
    let then = jiff::fmt::rfc2822::parse(text).ok()?.timestamp();
    then.duration_since(jiff::Timestamp::now()).try_into().ok()
}

fn quote(words: &[u8]) -> String {
    clip(&one_line(words), 300)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wait_is_given_in_seconds_or_as_a_date() {
        assert_eq!(retry_after("7"), Some(Duration::from_secs(7)));
        assert!(retry_after("Fri, 31 Dec 9998 23:59:59 GMT").is_none(), "the weekday is wrong");
        assert!(retry_after("Thu, 31 Dec 9998 23:59:59 GMT") > Some(LONGEST_PAUSE));
        assert_eq!(retry_after("Thu, 01 Jan 1970 00:00:00 GMT"), None);
    }
}
