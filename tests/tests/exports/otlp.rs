//! OTLP, as its official protobuf definitions read it.

use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use serde_json::{Value, json};
use turntrace_tests::{Done, Project, binary, call, call_in, finish, items, text, until_exists};

use crate::receiver::{Answer, Receiver, Request};
use crate::{HOSTILE, assert_has, export, python, story};

/// Takes bodies in either encoding, refuses unknown fields, and prints the spans.
const DECODE: &str = "import base64, gzip, re
from google.protobuf.json_format import MessageToDict, Parse
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
spans = []
for body in map(base64.b64decode, json.load(sys.stdin)):
    body = gzip.decompress(body) if body.startswith(b'\\x1f\\x8b') else body
    request = ExportTraceServiceRequest()
    if body.startswith(b'{'):
        Parse(re.sub(rb'(?<=Id\":\")[0-9a-f]+', lambda id: base64.b64encode(bytes.fromhex(id[0].decode())), body), request)
    else:
        request.ParseFromString(body)
        request.DiscardUnknownFields()
        assert request.ByteSize() >= len(body) - 99 and len(body) < 4 << 20
    flat = lambda it: it | {a['key']: [*a['value'].values()][0] for a in it.pop('attributes')}
    for group in MessageToDict(request)['resourceSpans']:
        resource = flat(group['resource'])
        for span in group['scopeSpans'][0]['spans']:
            spans.append(flat(span) | resource | {'events': [flat(e) for e in span.get('events', [])]})
print(json.dumps(spans))";

fn decode<'a>(project: &Project, bodies: impl Iterator<Item = &'a [u8]>) -> Vec<Value> {
    let bodies: Vec<_> = bodies.map(|body| BASE64_STANDARD.encode(body)).collect();
    items(&python(project, DECODE, &json!(bodies).to_string())).to_vec()
}

fn received(project: &Project, requests: &[Request]) -> Vec<Value> {
    decode(project, requests.iter().map(|request| &request.body[..]))
}

/// Exports with variables, whose names lack their `OTEL_EXPORTER_OTLP_`.
fn send(project: &Project, flags: &str, variables: &[(&str, &str)]) -> Done {
    let mut command = project.command(binary());
    command.envs(variables.iter().map(|(name, it)| (format!("OTEL_EXPORTER_OTLP_{name}"), it)));
    finish(command.args(["export", "--format", "otlp"]).args(flags.split_whitespace()))
}

fn small() -> Project {
    let project = Project::new();
    project.record(&call("c", "touch a"));
    project
}

fn answered(
    project: &Project,
    answers: &[Answer],
    variables: &[(&str, &str)],
) -> (Done, Vec<Request>) {
    let receiver = Receiver::start(answers, None);
    (send(project, &format!("--endpoint {}", receiver.url), variables), receiver.requests())
}

#[test]
fn turns_and_calls_are_spans_in_both_encodings() {
    let project = story();
    let (done, requests) = answered(&project, &[], &[]);
    assert_has(&done.succeeds().stderr, &["sent 6 spans"]);
    assert_eq!(requests[0].path, "/v1/traces");
    assert_eq!(requests[0].headers["content-type"], "application/x-protobuf");
    let spans = received(&project, &requests);
    assert_eq!(spans, decode(&project, export(&project, "otlp").lines().map(str::as_bytes)));

    let [first, _, hostile, second, _, tidy] = &spans[..] else { panic!("{spans:#?}") };
    assert_eq!([&second["name"], &tidy["name"]], ["invoke_agent", "execute_tool Bash"]);
    assert_eq!([&tidy["traceId"], &tidy["parentSpanId"]], [&second["traceId"], &second["spanId"]]);
    assert_ne!(first["traceId"], second["traceId"]);
    assert_eq!(
        [&tidy["gen_ai.tool.call.id"], &tidy["status"]["code"]],
        ["tidy", "STATUS_CODE_ERROR"]
    );
    assert_eq!(tidy["turntrace.count.deleted"], "2");
    assert_has(text(&second["gen_ai.input.messages"]), &["tidy up"]);
    let names: Vec<_> = items(&tidy["events"]).iter().map(|event| text(&event["name"])).collect();
    assert_eq!(names, ["turntrace.change", "turntrace.change", "turntrace.failed"]);
    let times =
        [&tidy["startTimeUnixNano"], &tidy["events"][0]["timeUnixNano"], &tidy["endTimeUnixNano"]];
    assert!(times.map(text).is_sorted());
    for name in HOSTILE {
        assert!(
            items(&hostile["events"]).iter().any(|it| it["file.path"] == json!(project.path(name)))
        );
    }
    let alone = decode(&project, export(&project, "otlp --call tidy").lines().map(str::as_bytes));
    assert_eq!(alone[1], *tidy);
}

#[test]
fn the_standard_variables_are_honoured() {
    let mut project = small();
    let receiver = Receiver::start(&[], None);
    let (base, own) = (format!("{}/base/", receiver.url), format!("{}/own", receiver.url));
    send(&project, "", &[("ENDPOINT", &base)]).succeeds();
    assert!(receiver.requests().is_empty(), "nothing is sent unasked");

    send(&project, "--endpoint", &[("ENDPOINT", &base)]).succeeds();
    project.env.insert("OTEL_SERVICE_NAME".into(), "fleet".into());
    project.env.insert("OTEL_RESOURCE_ATTRIBUTES".into(), "team=a%2Cb".into());
    project.env.insert("OTEL_SPAN_EVENT_COUNT_LIMIT".into(), "0".into());
    let variables = [
        ("ENDPOINT", &*base),
        ("TRACES_ENDPOINT", &own),
        ("HEADERS", "ignored=1"),
        ("TRACES_HEADERS", "Authorization=Bearer%20a=b, x-team=c"),
        ("PROTOCOL", "http/json"),
        ("COMPRESSION", "gzip"),
    ];
    send(&project, "--endpoint", &variables).succeeds();
    let requests = receiver.requests();
    assert_eq!([&requests[0].path, &requests[1].path], ["/base/v1/traces", "/own"]);
    let headers = ["authorization", "x-team", "content-type", "content-encoding"];
    let headers = headers.map(|name| &requests[1].headers[name]);
    assert_eq!(headers, ["Bearer a=b", "c", "application/json", "gzip"]);
    let span = &received(&project, &requests[1..])[1];
    assert_eq!([&span["service.name"], &span["team"]], ["fleet", "a,b"]);
    assert_eq!((&span["droppedEventsCount"], &span["events"]), (&json!(1), &json!([])));

    for (name, value) in [("PROTOCOL", "grpc"), ("TIMEOUT", "soon"), ("HEADERS", "hunter2")] {
        let said =
            send(&project, "--endpoint", &[("ENDPOINT", &base), (name, value)]).exits(2).stderr;
        assert!(said.contains(name) && !said.contains("hunter2"), "{said}");
    }
}

#[test]
fn a_turn_names_its_provider() {
    for (flags, resource, provider) in [
        ("", "", "unknown"),
        ("--agent claude-code", "", "anthropic"),
        ("--agent codex", "", "openai"),
        ("--agent codex", "gen_ai.provider.name=aws.bedrock", "aws.bedrock"),
    ] {
        let mut project = Project::new();
        project.sh(&format!(
            "printf '#!/bin/sh\\nturntrace mark begin --turn 1' > agent; chmod +x agent
            turntrace run {flags} -- ./agent"
        ));
        project.env.insert("OTEL_RESOURCE_ATTRIBUTES".into(), resource.into());
        let spans = decode(&project, export(&project, "otlp").lines().map(str::as_bytes));
        let turn = spans.iter().find(|it| it["gen_ai.operation.name"] == "invoke_agent").unwrap();
        assert_eq!(turn["gen_ai.provider.name"], provider);
    }
}

#[test]
fn a_proxy_gets_whole_urls_and_tunnels_only_for_https() {
    let mut project = small();
    let proxy = Receiver::start(&[("503 Busy", b""), ("200 OK", b""), ("403 No", b"")], None);
    let receiver = Receiver::start(&[], None);
    let host = &receiver.url["http://".len()..];
    let with_user = proxy.url.replace("//", "//dev:p%40ss@");
    project.env.insert("HTTP_PROXY".into(), with_user.clone());
    let done = send(&project, &format!("--endpoint http://a:b@{host}/in?x=1"), &[]).succeeds();
    assert_has(&done.stderr, &["through the proxy 127.0.0.1:"]);
    assert!(!done.stderr.contains("p%40ss"));
    assert_eq!(proxy.requests().len(), 2);
    for request in proxy.requests() {
        assert_eq!(request.path, format!("http://{host}/in?x=1"));
        let headers =
            ["host", "authorization", "proxy-authorization"].map(|it| &request.headers[it]);
        assert_eq!(headers, [host, "Basic YTpi", "Basic ZGV2OnBAc3M="]);
        assert!(!received(&project, &[request]).is_empty());
    }

    project.env.remove("HTTP_PROXY");
    project.env.insert("https_proxy".into(), with_user.clone());
    assert_has(
        &send(&project, &format!("--endpoint https://{host}"), &[]).exits(2).stderr,
        &["403"],
    );
    assert_eq!(proxy.requests()[2].path, host);
    assert!(receiver.requests().is_empty());

    send(&project, &format!("--endpoint {}", receiver.url), &[]).succeeds();
    project.env.insert("ALL_PROXY".into(), with_user);
    project.env.insert("NO_PROXY".into(), format!("localhost, {host}"));
    send(&project, &format!("--endpoint {}", receiver.url), &[]).succeeds();
    assert_eq!([proxy.requests().len(), receiver.requests().len()], [3, 2]);
}

#[test]
fn only_what_may_pass_is_retried() {
    let project = small();
    let setbacks: [Answer; 3] = [("429 Slow\r\nRetry-After: 1", b""), ("", b""), ("503 Busy", b"")];
    let (done, requests) = answered(&project, &setbacks, &[("TIMEOUT", "120000")]);
    done.succeeds();
    assert_eq!(requests.len(), 4);
    assert!(requests.iter().all(|request| request.body == requests[0].body));
    assert!(requests[1].arrived - requests[0].arrived >= Duration::from_secs(1));

    let refusals: [(Answer, &str); 7] = [
        (("400 Bad", b"\x12\x07no\x1b[2J!"), "400 Bad Request: no\\u{1b}[2J!"),
        (("500 Oops", b""), "500"),
        (("307 Moved\r\nLocation: /elsewhere", b""), "307"),
        (("503 Busy\r\nRetry-After: 3600", b""), "OTEL_EXPORTER_OTLP_TIMEOUT"),
        (("200 OK\r\nContent-Type: text/html", b"<p>"), "not OTLP"),
        (("200 OK", b"\x0a\x07\x08\x01\x12\x03old"), "rejected 1 of 2 spans"),
        (
            (
                "200 OK\r\nContent-Type: application/json",
                br#"{"partialSuccess":{"rejectedSpans":"2"}}"#,
            ),
            "rejected 2 of 2 spans",
        ),
    ];
    for (answer, wanted) in refusals {
        let (done, requests) = answered(&project, &[answer], &[]);
        assert_has(&done.exits(2).stderr, &[wanted]);
        assert_eq!(requests.len(), 1);
    }
    let (done, _) = answered(&project, &[("200 OK", b"\x0a\x05\x12\x03old")], &[]);
    assert_has(&done.succeeds().stderr, &["the receiver says: old"]);
}

#[test]
fn of_a_live_recording_only_final_spans_are_sent() {
    let project = Project::new();
    let waiting = format!(": > ready; {}", until_exists("go"));
    let mut run = project.start("", &(call("over", "touch a") + &call_in("2", "open", &waiting)));
    run.wait_until("the second turn has begun", |_| project.path("ready").exists());
    let (done, early) = answered(&project, &[], &[]);
    assert_has(&done.succeeds().stderr, &["only the turns that are over", "sent 2 spans"]);
    project.sh("touch go");
    run.finish().succeeds();
    let (early, all) =
        (received(&project, &early), received(&project, &answered(&project, &[], &[]).1));
    assert_eq!((all.len(), &early[1]["spanId"]), (4, &all[1]["spanId"]));
}

#[test]
fn https_checks_both_sides() {
    let project = small();
    project.sh("new='openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes'
        $new -subj /CN=authority -keyout ca.key -out ca.pem
        $new -subj /CN=own -keyout own.key -out own.pem -CA ca.pem -CAkey ca.key \\
            -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE");
    let certificate = |name| CertificateDer::from_pem_file(project.path(name)).unwrap();
    let mut roots = rustls::RootCertStore::empty();
    roots.add(certificate("ca.pem")).unwrap();
    #[expect(deprecated, reason = "it is the only provider that is built")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let verifier = WebPkiClientVerifier::builder_with_provider(Arc::new(roots), provider.clone());
    let config = rustls::ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_client_cert_verifier(verifier.build().unwrap())
        .with_single_cert(
            vec![certificate("own.pem")],
            PrivateKeyDer::from_pem_file(project.path("own.key")).unwrap(),
        );
    let receiver = Receiver::start(&[], Some(config.unwrap()));
    let flags = format!("--endpoint {}", receiver.url);

    let [trust, own] = [("CERTIFICATE", "ca.pem"), ("CLIENT_CERTIFICATE", "own.pem")];
    let distrust = send(&project, &flags, &[own, ("CLIENT_KEY", "own.key")]).exits(2);
    assert_has(&distrust.stderr, &["OTEL_EXPORTER_OTLP_CERTIFICATE"]);
    let misfit = send(&project, &flags, &[trust, own, ("CLIENT_KEY", "ca.key")]).exits(2);
    assert_has(&misfit.stderr, &["is not the certificate's key"]);
    assert!(receiver.requests().is_empty());
    send(&project, &flags, &[trust, own, ("CLIENT_KEY", "own.key")]).succeeds();
    assert_eq!(receiver.requests().len(), 1);
}
