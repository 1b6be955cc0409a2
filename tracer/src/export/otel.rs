//! OpenTelemetry's standard environment variables.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use percent_encoding::percent_decode_str;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use ureq::Proxy;
use ureq::http::{HeaderMap, HeaderName, HeaderValue, Uri};
use ureq::tls::{Certificate, ClientCert, PrivateKey, TlsConfig};

use super::proxy;
use crate::error::hinted;
use crate::render::otlp;

const PATH: &str = "/v1/traces";

/// How to reach a receiver.
pub struct Settings {
    pub url: Uri,
    pub headers: HeaderMap,
    pub json: bool,
    pub gzip: bool,
    /// For one request, with its retries.
    pub timeout: Option<Duration>,
    pub tls: TlsConfig,
    pub proxy: Option<Proxy>,
}

/// A variable that is set. Its name is for errors.
struct Variable {
    name: String,
    value: String,
}

impl Variable {
    fn named(name: &str) -> Option<Variable> {
        let value = std::env::var_os(name)?.to_string_lossy().trim().to_owned();
        (!value.is_empty()).then(|| Variable { name: name.into(), value })
    }

    /// The setting for traces, else that for every signal.
    fn exporter(setting: &str) -> Option<Variable> {
        Variable::named(&format!("OTEL_EXPORTER_OTLP_TRACES_{setting}"))
            .or_else(|| Variable::named(&format!("OTEL_EXPORTER_OTLP_{setting}")))
    }

    fn number<T: std::str::FromStr>(&self) -> Result<T> {
        let Variable { name, value } = self;
        value.parse().ok().with_context(|| format!("{name} is {value:?}, not a whole number"))
    }

    /// `a=1,b=2`, percent-encoded. An error never quotes it, since it may hold a key.
    fn pairs(&self) -> Result<Vec<(String, String)>> {
        let decode = |text: &str| percent_decode_str(text.trim()).decode_utf8_lossy().into_owned();
        let pair = |item: &str| {
            let (key, value) = item.split_once('=').filter(|(key, _)| !key.trim().is_empty())?;
            Some((decode(key), decode(value)))
        };
        let items = self.value.split(',').filter(|item| !item.trim().is_empty());
        let pairs: Option<_> = items.map(pair).collect();
        pairs
            .with_context(|| format!("{} is not a list such as key1=value1,key2=value2", self.name))
    }

    /// Whether it is `on` rather than `off`.
    fn either(&self, off: &str, on: &str) -> Result<bool> {
        let Variable { name, value } = self;
        match value.to_lowercase() {
            word if word == off || word == on => Ok(word == on),
            _ => Err(hinted(format!("{name} is {value:?}"), format!("Set it to {off} or {on}."))),
        }
    }

    fn file(&self) -> Result<Vec<u8>> {
        std::fs::read(&self.value)
            .with_context(|| format!("cannot read {} ({})", self.value, self.name))
    }

    fn certificates(&self) -> Result<Vec<CertificateDer<'static>>> {
        let found: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(&self.file()?).collect();
        let found = found.ok().filter(|found| !found.is_empty());
        found.with_context(|| format!("{} ({}) holds no PEM certificate", self.value, self.name))
    }
}

pub fn span_options() -> Result<otlp::Options> {
    let pairs = Variable::named("OTEL_RESOURCE_ATTRIBUTES").map(|it| it.pairs()).transpose()?;
    let mut resource: BTreeMap<_, _> = pairs.into_iter().flatten().collect();
    resource
        .extend(Variable::named("OTEL_SERVICE_NAME").map(|it| ("service.name".into(), it.value)));
    let limit = Variable::named("OTEL_SPAN_EVENT_COUNT_LIMIT");
    Ok(otlp::Options { resource, most_events: limit.map_or(Ok(1000), |it| it.number())? })
}

impl Settings {
    /// `flag` is the value of `--endpoint`.
    pub fn new(flag: Option<&str>) -> Result<Settings> {
        let url = url(flag)?;
        let choice =
            |name, off, on| Variable::exporter(name).map_or(Ok(false), |it| it.either(off, on));
        let timeout = Variable::exporter("TIMEOUT").map_or(Ok(10_000), |it| it.number::<u32>())?;
        Ok(Settings {
            headers: Variable::exporter("HEADERS").map_or(Ok(HeaderMap::new()), headers)?,
            json: choice("PROTOCOL", "http/protobuf", "http/json")?,
            gzip: choice("COMPRESSION", "none", "gzip")?,
            timeout: (timeout > 0).then(|| Duration::from_millis(timeout.into())),
            tls: tls(url.scheme_str() == Some("https"))?,
            proxy: proxy::choose(&url, |name| Some(Variable::named(name)?.value))?,
            url,
        })
    }
}

fn url(flag: Option<&str>) -> Result<Uri> {
    let below = |base: &str| format!("{}{PATH}", base.trim_end_matches('/'));
    let text = match (flag, Variable::exporter("ENDPOINT")) {
        (Some(url), _) if url.contains('?') || url.trim_end_matches('/').ends_with(PATH) => {
            url.into()
        }
        (Some(base), _) => below(base),
        (None, Some(it)) if it.name.contains("_TRACES_") => it.value,
        (None, Some(it)) => below(&it.value),
        (None, None) => {
            let hint = "Give --endpoint a URL, or set OTEL_EXPORTER_OTLP_ENDPOINT.";
            return Err(hinted("there is no endpoint to send to", hint));
        }
    };
    let is_web = |url: &Uri| {
        matches!(url.scheme_str(), Some("http" | "https"))
            && url.host().is_some_and(|host| !host.is_empty())
    };
    text.parse().ok().filter(is_web).ok_or_else(|| {
        hinted("the endpoint is not an http or https URL", "It looks like http://localhost:4318.")
    })
}

fn headers(variable: Variable) -> Result<HeaderMap> {
    let header = |(name, value): (String, String)| {
        Some((HeaderName::try_from(name).ok()?, HeaderValue::try_from(value).ok()?))
    };
    let headers: Option<_> = variable.pairs()?.into_iter().map(header).collect();
    headers.with_context(|| format!("{} has a header that HTTP does not allow", variable.name))
}

fn tls(is_https: bool) -> Result<TlsConfig> {
    #[expect(deprecated, reason = "the other provider takes minutes to compile")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let convert = |all: &[CertificateDer]| -> Vec<_> {
        all.iter().map(|it| Certificate::from_der(it).to_owned()).collect()
    };
    let (own, key) = (Variable::exporter("CLIENT_CERTIFICATE"), Variable::exporter("CLIENT_KEY"));
    let identity = match (own, key) {
        (Some(own), Some(key)) if is_https => {
            let (chain, pem) = (own.certificates()?, key.file()?);
            let unfit = || format!("{} ({}) is not the certificate's key", key.value, key.name);
            // The client would panic on a pair that does not fit.
            let der = PrivateKeyDer::from_pem_slice(&pem).with_context(unfit)?;
            rustls::sign::CertifiedKey::from_der(chain.clone(), der, &provider)
                .with_context(unfit)?;
            Some(ClientCert::new_with_certs(&convert(&chain), PrivateKey::from_pem(&pem)?))
        }
        (Some(it), None) | (None, Some(it)) if is_https => {
            bail!("{} is set, but a client needs both a certificate and its key", it.name)
        }
        _ => None,
    };
    let roots = match Variable::exporter("CERTIFICATE").filter(|_| is_https) {
        Some(file) => file.certificates()?,
        None => rustls_native_certs::load_native_certs().certs,
    };
    ensure!(
        !is_https || !roots.is_empty(),
        "this system trusts no certificate, and OTEL_EXPORTER_OTLP_CERTIFICATE names none"
    );
    let builder = TlsConfig::builder().unversioned_rustls_crypto_provider(provider);
    Ok(builder.root_certs(convert(&roots).into()).client_cert(identity).build())
}
