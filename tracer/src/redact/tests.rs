use super::*;

/// `§` is a generated secret, `¶` a password that someone chose, and `«…»` a secret as it stands.
const SECRETS: &str = include_str!("secrets.txt");
const ORDINARY: &str = include_str!("ordinary.txt");

fn cases(list: &str) -> impl Iterator<Item = String> + Clone {
    let lines = list.lines().filter(|line| !line.is_empty() && !line.starts_with("# "));
    lines.map(|line| line.replace('⏎', "\n"))
}

fn generated(random: &mut fastrand::Rng, length: usize) -> String {
    std::iter::repeat_with(|| random.alphanumeric()).take(length).collect()
}

/// A form with its secrets filled in, and as it should be stored.
fn filled(form: &str, random: &mut fastrand::Rng) -> (String, String) {
    let given = form.replace('§', &generated(random, 24)).replace('¶', "hunter2");
    let parts = form.split(['«', '»']).enumerate();
    let stored: String = parts.map(|(n, part)| if n % 2 == 1 { "§" } else { part }).collect();
    (given.replace(['«', '»'], ""), stored.replace(['§', '¶'], REDACTED))
}

/// The ways in which agents hand a command to a shell.
fn wrapped(command: &str) -> [String; 4] {
    let escaped = ["\\", "\"", "$", "`"]
        .iter()
        .fold(command.into(), |text: String, sign| text.replace(sign, &format!("\\{sign}")));
    [
        command.into(),
        format!("source s.sh && eval '{}' < /dev/null && pwd -P", command.replace('\'', r"'\''")),
        format!("eval '{}' && pwd", command.replace('\'', r#"'"'"'"#)),
        format!("eval \"{escaped}\" && pwd"),
    ]
}

#[track_caller]
fn assert_none(faults: Vec<String>) {
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
}

#[test]
fn secrets_go_and_the_rest_stays() {
    let (mut random, mut faults) = (fastrand::Rng::with_seed(1), Vec::new());
    for form in cases(SECRETS) {
        let (given, stored) = filled(&form, &mut random);
        for given in [&given, &stored] {
            faults.extend((text(given) != stored).then(|| format!("{form}\n  {}", text(given))));
        }
    }
    assert_none(faults);
}

#[test]
fn no_quoting_or_wrapper_hides_a_secret() {
    let (mut random, mut faults) = (fastrand::Rng::with_seed(2), Vec::new());
    for form in cases(SECRETS).filter(|form| form.contains(['§', '¶'])).cycle().take(300) {
        let secret = generated(&mut random, 24);
        let given = form.replace('§', &secret).replace('¶', "hunter2").replace(['«', '»'], "");
        let mut stored = vec![text(&format!("I've run this, and it's done:\n```sh\n{given}\n```"))];
        for script in wrapped(&given) {
            stored.push(bstr::join(" ", argv(&["bash", "-c", &script])).to_str_lossy().into());
            stored.extend(wrapped(&script).map(|twice| text(&twice)));
        }
        let is_simple =
            !given.contains(['|', '\n', '<', '>', '(', '{', '`']) && !given.contains(" = ");
        let words = shlex::split(&given).filter(|_| is_simple);
        stored.extend(words.map(|it| bstr::join(" ", argv(&it)).to_str_lossy().into()));
        let leaks =
            |it: &String| [&secret[..8], &secret[16..], "hunter2"].iter().any(|s| it.contains(s));
        faults.extend(stored.into_iter().find(leaks));
    }
    assert_none(faults);
}

#[test]
fn what_only_looks_like_a_secret_stays() {
    let all =
        cases(ORDINARY).filter_map(|case| wrapped(&case).into_iter().find(|it| text(it) != *it));
    assert_none(all.map(|it| text(&it)).collect());
}

#[test]
fn a_token_is_known_by_its_prefix() {
    let mut random = fastrand::Rng::with_seed(3);
    let shapes = "ghp_ 36,github_pat_ 82,glpat- 20,sk-ant-api03- 95,sk-proj- 74,sk_live_ 24,whsec_ 32,xoxb-12345678- 24,\
        AIza 35,ya29. 60,npm_ 36,pypi-AgEI 70,hf_ 34,gsk_ 52,dop_v1_ 64,dckr_pat_ 27,hvs. 90,SG.a1B2c3D4. 56,\
        eyJhbGciOiJIUzI1NiJ9.eyJ 40,abc8Q~ 34,123456789:AA 33,tskey-auth- 40,$6$saltsalt$ 86";
    for (prefix, length) in shapes.split(',').filter_map(|it| it.split_once(' ')) {
        for _ in 0..20 {
            let token = prefix.to_owned() + &generated(&mut random, length.parse().unwrap());
            assert_eq!(text(&format!("use {token} now")), "use [redacted] now", "{token}");
        }
    }
}

#[test]
fn an_argument_is_redacted_whole() {
    assert_eq!(argv(&["x", "--password", "a b;c", "y"]), ["x", "--password", REDACTED, "y"]);
    assert_eq!(argv(&["env", "MY_SECRET=a b;c", "y"]), ["env", "MY_SECRET=[redacted]", "y"]);
    assert_eq!(argv(&["/bin/zip", "-P", "a' (b", "y"]), ["/bin/zip", "-P", REDACTED, "y"]);
    assert_eq!(argv(&["sh", "-c", "TOKEN=a make all"]), ["sh", "-c", "TOKEN=[redacted] make all"]);
}

#[test]
fn text_that_repeats_a_cue_spares_what_follows() {
    let units = "key=|key=\"|token |sk-|://|a://b@|\"|'|\\|curl -u |-----BEGIN PRIVATE KEY-----|@tcp(|Q~|\
        <token>|cookie: |password for |key=,a|echo a > token |authorization=";
    for unit in units.split('|') {
        let long = unit.repeat(10_000 / unit.len());
        assert!(text(&format!("{long}\n\nthe end")).ends_with("the end"), "{unit}");
    }
}

#[test]
fn any_mix_of_cues_and_signs_is_read() {
    let cues = "password~--token~curl~-u~-p~mysql~echo~chpasswd~value~cookie~authorization~identified by ~\
        Bearer~-----BEGIN ~PRIVATE KEY~-----~://~@~@tcp(~sk-~é~a1B2c3D4e5~ ~ ~ ~\n~\r~=~:~'~\"~\\~|~<<~<~>~,~[~$~is";
    let (cues, mut random) = (cues.split('~').collect::<Vec<_>>(), fastrand::Rng::with_seed(4));
    for _ in 0..5000 {
        let parts: Vec<_> =
            (0..random.usize(..14)).map(|_| cues[random.usize(..cues.len())]).collect();
        assert!(bytes(parts.concat().as_bytes()).is_utf8(), "{parts:?}");
        assert_eq!(argv(&parts).len(), parts.len());
    }
}
