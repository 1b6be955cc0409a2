//! Containers and engines that cannot be attached to.

use std::io::{Read, Write};
use std::os::unix::net::UnixListener;

use crate::engine::{Engine, secluded};

crate::on_both_engines!(a_container_that_cannot_be_recorded_gets_a_clear_error);

fn a_container_that_cannot_be_recorded_gets_a_clear_error(engine: &Engine) {
    engine
        .refuses_to_attach("--container nothing", "container nothing: there is no such container");
    engine.refuses_to_attach("--container ../info", "invalid value");
    engine.cli(&format!("run --name over {} image true", engine.layout()));
    engine.refuses_to_attach("--container over", "it is not running");
    engine.start("guest", "--runtime runsc", "exec sleep 600");
    engine.refuses_to_attach("--container guest", "under gVisor, on a kernel of its own");

    let client = format!("run -- {} run {} image true", engine.program, engine.layout());
    let said = engine.turntrace(&client).succeeds().stderr;
    assert!(said.contains("only a client") && said.contains("attach --wait --container"), "{said}");
}

#[test]
fn an_engine_that_does_not_answer_gets_a_clear_error() {
    let mut project = secluded();
    project.refuses_to_attach("--container box", "found neither Docker's socket nor Podman");
    let socket = project.top().join("engine.sock");
    project.env.insert("DOCKER_HOST".into(), format!("unix://{}", socket.display()));
    project.refuses_to_attach("--wait --container box", "does not answer: No such file");

    let listener = UnixListener::bind(&socket).unwrap();
    // The last claims a process that is in no container, as an engine in a virtual machine would.
    let sleeper = turntrace_tests::Running::start(project.command("sleep").arg("600"), "");
    let elsewhere = format!(
        r#"{{"Id": "{}", "Name": "/box", "State": {{"Status": "running", "Pid": {}}}}}"#,
        "0".repeat(64),
        sleeper.pid().as_raw_pid()
    );
    for (answer, why) in [
        ("nonsense", "not HTTP"),
        ("HTTP/1.0 200 OK\r\n\r\n{}", "describes no container"),
        ("HTTP/1.0 500 Oops\r\n\r\n{\"message\": \"out of order\"}", "it says: out of order"),
        (&format!("HTTP/1.0 200 OK\r\n\r\n{elsewhere}"), "in no cgroup of that container"),
    ] {
        let (listener, answer) = (listener.try_clone().unwrap(), answer.to_owned());
        let engine = std::thread::spawn(move || {
            let mut stream = listener.accept().unwrap().0;
            assert!(stream.read(&mut [0; 1024]).unwrap() > 0);
            stream.write_all(answer.as_bytes()).unwrap();
        });
        project.refuses_to_attach("--container box", why);
        engine.join().unwrap();
    }
    project.refuses_to_attach("--container box", "does not answer within");
    project.env.insert("DOCKER_HOST".into(), "fd://".into());
    project.refuses_to_attach("--container box", "DOCKER_HOST names no unix:// socket");
}
