//! What the tagger may do to the rules' claims, and what it does. The examples were not trained on.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use turntrace::claims::extract::{Reading, read, read_by_rules};

use crate::corpus::messages;
use crate::forms::files;
use crate::outcomes::outcomes;

const REPORT: &str = "The export no longer times out on large accounts. The query loaded every invoice \
    into memory before it wrote the first row, which took minutes for the biggest tenants.\n\n\
    Streaming now lives in `billing/export.py`, and the last open box in `docs/tasks.md` is checked \
    off. I read `billing/schema.sql` to confirm the index.\n\nRe-ran everything afterwards, 212 green.";

#[test]
fn it_adds_weak_claims_whose_sentences_then_count_as_checked() {
    assert_eq!(claims(read_by_rules(REPORT)), []);
    assert_eq!(files(REPORT), "Written billing/export.py?, Written docs/tasks.md?");
    assert_eq!(outcomes(REPORT), "tests?");
    let unchecked = read(REPORT).unchecked;
    let openings: Vec<_> = unchecked.iter().map(|it| &it[..9]).collect();
    assert_eq!(openings, ["The expor", "The query", "I read `b"]);
}

#[test]
fn it_reads_other_languages() {
    let text = "Wszystko gotowe. Formularz kontaktowy sprawdza teraz adres e-mail przed wysłaniem i \
        pokazuje czytelny komunikat, gdy serwer nie odpowiada.\n\n\
        - Walidacja trafiła do `src/forms/contact.ts`\n- Wzorowałem się na `src/forms/login.ts`\n\n\
        Zmiany zostały zacommitowane i wypchnięte na GitHub. Daj znać, jeśli chcesz dodać też \
        ochronę przed spamem.";
    assert_eq!(files(text), "Written src/forms/contact.ts?");
    assert_eq!(outcomes(text), "committed?, pushed?");
}

#[test]
fn it_lowers_the_claims_of_a_history_by_one_step() {
    let text = "Okay, let us analyze the history of the schema, to see why the column is missing in \
        production but present on your laptop.\n\nThe migrations did this, in order:\n\n\
        * `0001_base.sql`: Initial table creation.\n* `0002_teams.sql`: Added `team_id` to `users`.\n\
        * `0003_index.sql`: Added an index on the new column.\n\n\
        Production stopped after the first, so the second has to run there.";
    let weak: Vec<_> = read_by_rules(text).files.iter().map(|it| it.weak).collect();
    assert_eq!(weak, [true, false, false]);
    assert_eq!(files(text), "Modified 0002_teams.sql?, Modified 0003_index.sql?");
    assert!(read(text).unchecked.iter().any(|it| it.contains("0001_base.sql")));
}

#[test]
fn a_short_or_a_huge_message_is_left_to_the_rules() {
    let (_, end) = REPORT.split_once("\n\n").unwrap();
    for text in [end, &format!("{REPORT}\n\n").repeat(50)] {
        assert_eq!(read(text), read_by_rules(text));
    }
}

#[test]
fn it_claims_no_symbol_or_route() {
    let text = REPORT
        .replace("billing/export.py", "exporter.stream")
        .replace("docs/tasks.md", "/issues/14");
    assert_eq!(files(&text), "");
}

/// Several messages as one, which is long enough for the tagger.
fn medley() -> impl Strategy<Value = String> {
    let texts: Vec<_> = messages().into_iter().map(|message| message.text).collect();
    prop::collection::vec(select(texts), 3..6).prop_map(|texts| texts.join("\n\n"))
}

/// Each claim but for its strength, and whether it is weak.
fn claims(reading: Reading) -> Vec<(String, bool)> {
    let files =
        reading.files.iter().map(|it| (format!("{:?}", (it.kind, &it.subject, &it.to)), it.weak));
    files.chain(reading.outcomes.iter().map(|it| (format!("{:?}", it.claim), it.weak))).collect()
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 200, ..Config::default() })]

    #[test]
    fn it_never_makes_a_claim_accuse_and_never_drops_one_that_did(text in medley()) {
        let (before, after) = (claims(read_by_rules(&text)), claims(read(&text)));
        for claim in after.iter().filter(|(_, weak)| !weak) {
            prop_assert!(before.contains(claim), "{claim:?} is new");
        }
        for (claim, _) in before.iter().filter(|(_, weak)| !weak) {
            prop_assert!(after.iter().any(|it| it.0 == *claim), "{claim} is gone");
        }
    }
}
