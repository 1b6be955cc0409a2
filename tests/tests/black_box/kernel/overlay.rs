//! Files in the lower layer of an overlay, which the kernel copies up or hides behind a whiteout.

use turntrace_tests::{Case, Filesystem, check_cases};

fn case(name: &str) -> Case {
    Case::new(name).given_below("mkdir -p d/e; for f in f g d/h d/e/i; do echo $f > $f; done")
}

#[test]
fn a_change_to_the_lower_layer_is_one_change_with_the_merged_path() {
    let cases = [
        case("create").when("echo x > n; echo x > d/e/n; mkdir d/m").changes([
            "created n",
            "created d/e/n",
            "created d/m",
        ]),
        case("append").when("echo x >> d/e/i").changes(["modified d/e/i"]),
        case("overwrite")
            .when("echo x > f")
            .changes(["modified f"])
            .claim("--created f", "contradicted existed"),
        case("truncate").when("sys truncate d/h 1").changes(["modified d/h"]),
        case("chmod").when("chmod 600 d/e/i").changes(["metadata d/e/i"]),
        case("set times").when("sys utimes d/e/i 0").changes(["metadata d/e/i"]),
        case("open for append and close")
            .when(": >> d/h")
            .changes_nothing()
            // The copy has a new ctime, which may be another program's doing.
            .may_be_uncertain()
            .claim("--untouched d/h", "confirmed"),
        case("link").when("ln f d/n").changes(["created d/n"]),
        case("rename")
            .when("mv f d/e/n")
            .changes(["renamed f -> d/e/n"])
            .claim("--renamed f d/e/n", "confirmed done"),
        case("rename over another").when("mv f g").changes(["renamed f -> g"]),
        case("exchange")
            .when("sys renameat2 AT_FDCWD f AT_FDCWD d/h RENAME_EXCHANGE")
            .changes(["renamed f -> d/h", "renamed d/h -> f"]),
        case("rename a new file over it")
            .when("echo x > t; sys rename t f")
            .changes(["modified f"])
            .claim("--written f", "confirmed done")
            .claim("--created f", "contradicted existed"),
        case("sed -i")
            .when("sed -i s/i/j/ f d/e/i; sed -i s/j/k/ d/e/i")
            .changes(["modified f", "modified d/e/i"])
            .claim("--modified f", "confirmed done")
            .claim("--modified d/e/i", "confirmed done"),
        case("rename a new file from another folder over it")
            .when("cat d/* d/e/* 2> /dev/null || :; echo x > t; sys rename t d/h")
            .changes(["modified d/h"])
            .claim("--modified d/h", "confirmed done"),
        case("rename a new file to a free name")
            .when("echo x > t; sys rename t n; echo x > t; sys rename t d/n")
            .changes(["created n", "created d/n"])
            .claim("--created n", "confirmed done")
            .claim("--created d/n", "confirmed done"),
        case("rename to a free name, then delete")
            .when("sys rename f n , unlink n")
            .changes(["deleted f"]),
        case("a threaded program deletes")
            .when("trick unlink_beside_thread d/e/i")
            .changes(["deleted d/e/i"])
            .claim("--deleted d/e/i", "confirmed done"),
        case("delete")
            .when("rm d/e/i")
            .changes(["deleted d/e/i"])
            .claim("--deleted d/e/i", "confirmed done"),
        case("edit, then delete").when("echo x >> f; rm f").changes(["deleted f"]),
        case("delete, then create").when("rm f; echo x > f").changes(["modified f"]),
        case("create over an old whiteout").given("rm f").when("echo x > f").changes(["created f"]),
        case("delete a folder").when("rm -r d").changes([
            "deleted d",
            "deleted d/e",
            "deleted d/h",
            "deleted d/e/i",
        ]),
        case("mv of a folder, which copies it after EXDEV")
            .when("mv d moved")
            .claim("--renamed d moved", "confirmed done")
            .claim("--renamed d/e/i moved/e/i", "confirmed done")
            .then(|it| {
                assert!(
                    it.events().any(|event| event["op"] == "rename" && event["errno"] == "EXDEV")
                )
            }),
    ];
    check_cases(Filesystem::Overlay, cases);
}
