//! A real agent's own traffic, and that of its calls, also from behind its sandbox's proxy.

use serde_json::json;
use turntrace_tests::network::{connections, serve_files};
use turntrace_tests::{assert_has, finish, items};

use crate::agent::Agent;
use crate::rig::{Rig, recorded};
use crate::script::{Action, Script, call, shell};

#[test]
fn each_agents_traffic_to_its_model_is_no_calls() {
    traffic_to_the_model_is_no_calls(&[
        Agent::Claude,
        Agent::Codex,
        Agent::Gemini,
        Agent::OpenCode,
    ]);
}

#[test]
fn each_agents_traffic_to_its_model_is_no_calls_thoroughly() {
    traffic_to_the_model_is_no_calls(&[Agent::Pi, Agent::Copilot, Agent::Qwen]);
}

fn traffic_to_the_model_is_no_calls(agents: &[Agent]) {
    for &agent in agents {
        let script = [shell("quiet", "sleep 0.2", &[]), shell("fetch", "curl -s 192.0.2.1", &[])];
        let mut rig = Rig::new(agent, Script::of(script));
        let argv = recorded(rig.prepare());
        serve_files("192.0.2.1:80", rig.project.root.clone());
        finish(&mut rig.isolated(&argv)).succeeds();
        let (receipt, shown) = (rig.project.receipt(), rig.project.turntrace("show --all").stdout);
        let found: Vec<_> = receipt.calls().map(connections).collect();
        assert_eq!(found, [vec![], vec!["tcp 192.0.2.1:80"]], "{shown}");
        let own = connections(&receipt["turns"][0]["no_call"]);
        assert!(own.iter().any(|it| it.starts_with("tcp 127.0.0.1:")), "{own:?}");
        assert_has(&shown, &["the agent's own"]);
        let quiet = &receipt["turns"][0]["calls"][0]["id"];
        assert_eq!(rig.project.outcomes(&format!("--call {quiet} --offline")), "confirmed done");
        assert_eq!(rig.project.outcomes("--offline"), "contradicted changed");
    }
}

#[test]
fn a_call_in_claude_codes_sandbox_has_the_host_that_it_asked_the_proxy_for() {
    let script = Script::of([
        shell("quiet", "touch quiet", &[]),
        shell(
            "allowed",
            "curl -s https://api.example.test/a; curl -s http://api.example.test/b",
            &[],
        ),
        shell("denied", "curl -s https://other.example.test/", &[]),
    ]);
    let mut rig = Rig { sandbox: true, ..Rig::new(Agent::Claude, script) };
    let network =
        json!({ "allowedDomains": ["api.example.test"], "deniedDomains": ["other.example.test"] });
    let settings = json!({ "sandbox": { "network": network } });
    rig.project.sh(&format!("mkdir .claude; touch b; echo '{settings}' > .claude/settings.json"));
    let argv = recorded(rig.prepare());
    // The proxy refuses this machine's own addresses.
    rig.project.serve_files_from_afar();
    rig.project.use_resolver();
    finish(&mut rig.isolated(&argv)).succeeds();

    let (receipt, shown) = (rig.project.receipt(), rig.project.turntrace("show").stdout);
    let hosts = |id| -> Vec<_> {
        let all = items(&receipt.call(id)["connections"]).iter();
        let by_tcp = all.filter(|it| it["protocol"] == "tcp");
        by_tcp.map(|it| format!("{} {} {}", it["host"], it["host_port"], it["accepted"])).collect()
    };
    assert_eq!(
        hosts("allowed"),
        ["\"api.example.test\" 443 true", "\"api.example.test\" 80 true"],
        "{shown}"
    );
    assert_eq!(hosts("denied"), ["\"other.example.test\" 443 false"], "{shown}");
    let ask = |flags| rig.project.outcomes(flags);
    assert_eq!(ask("--call quiet --offline"), "confirmed done", "{shown}");
    assert_eq!(
        ask("--call allowed --connected api.example.test:443 --only-hosts 'api.*'"),
        "confirmed done, confirmed done"
    );
    assert_eq!(
        ask("--call denied --connected other.example.test --offline"),
        "unknown not_recorded, contradicted changed"
    );
    assert_eq!(rig.project.verdict("--call allowed --only-under sub"), "confirmed done");
    assert!(!shown.contains("listened"), "{shown}");
}

#[test]
fn a_servers_connection_is_its_calls_and_one_of_the_agents_own_tool_may_be() {
    let page = json!({ "url": "http://192.0.2.2/keep.txt", "format": "text" });
    let script = Script::of([
        call("server", Action::Server("get", "nothing"), &[]),
        call("fetch", Action::Tool("webfetch", page), &[]),
    ]);
    let mut rig = Rig::new(Agent::OpenCode, script);
    let argv = recorded(rig.prepare());
    serve_files("0.0.0.0:80", rig.project.root.clone());
    finish(&mut rig.isolated(&argv)).succeeds();
    let (receipt, shown) = (rig.project.receipt(), rig.project.turntrace("show").stdout);
    assert_eq!(connections(receipt.call("server")), ["tcp 192.0.2.1:80"], "{shown}");
    let verdicts =
        ["server", "fetch"].map(|id| rig.project.outcomes(&format!("--call {id} --offline")));
    assert_eq!(verdicts, ["contradicted changed", "unknown ambiguous"], "{shown}");
    assert_has(&shown, &["192.0.2.2:80", "perhaps a call's"]);
}
