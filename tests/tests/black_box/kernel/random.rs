//! Seeded random histories over a few names, so that they collide: the receipt must equal the disk.

use fastrand::Rng;
use turntrace_tests::{Case, Filesystem, Outcome, check_many_cases};

super::on_every_filesystem!(random_histories_agree_with_the_disk, check_seeds);

const QUICK_SEEDS: u64 = 60;
/// Renames that do nothing, in folders that are then exchanged.
const HARD_SEEDS: [u64; 4] = [273, 796, 1265, 1987];
const SEEDS_PER_RECORDING: usize = 60;
const NAMES: [&str; 3] = ["a", "b", "c"];

fn check_seeds(filesystem: Filesystem) {
    let count = std::env::var("TURNTRACE_TEST_SEEDS")
        .map_or(QUICK_SEEDS, |count| count.parse().expect("a number of seeds"));
    let seeds = (0..count).chain(HARD_SEEDS.into_iter().filter(|&seed| seed >= count));
    check_many_cases(filesystem, seeds.map(case), SEEDS_PER_RECORDING);
}

fn case(seed: u64) -> Case {
    let mut rng = Rng::with_seed(seed);
    let given = History::new(&mut rng).script(14, History::build);
    let when = History::new(&mut rng).script(4 + seed as usize % 40, History::change);
    let case = Case::new(format!("seed {seed}."))
        .given(&given)
        .when(&when)
        .may_be_uncertain()
        .then(no_verdict_belies_the_disk);
    let claims = NAMES.iter().flat_map(|name| {
        ["--deleted", "--written", "--untouched"].map(|flag| format!("{flag} {name}"))
    });
    claims.fold(case, |case, claim| case.claim(&claim, ""))
}

fn no_verdict_belies_the_disk(it: &Outcome) {
    let (before, after) = it.snapshots.as_ref().unwrap();
    for name in NAMES {
        let path = it.folder.join(name);
        let present = path.symlink_metadata().is_ok();
        for (flag, possible) in [
            ("--deleted", !present),
            ("--written", present),
            ("--untouched", before.is_alike(after, &path)),
        ] {
            let verdict = it.whole_verdict(&format!("{flag} {name}")).unwrap();
            // An edit follows its file to another name.
            let moved = verdict["note"].as_str().is_some_and(|note| note.starts_with("It is now"));
            let possible = possible || flag == "--written" && moved;
            assert!(possible || verdict["verdict"] != "confirmed", "{flag} {name}: {verdict}");
        }
    }
}

/// The syscalls of one run of `sys`. They are chosen blindly, so many fail, and that is part of the test.
struct History<'a> {
    rng: &'a mut Rng,
    calls: Vec<String>,
    /// The numbers of the calls that opened a file.
    opens: Vec<usize>,
}

impl<'a> History<'a> {
    fn new(rng: &'a mut Rng) -> Self {
        Self { rng, calls: Vec::new(), opens: Vec::new() }
    }

    fn script(mut self, steps: usize, step: fn(&mut Self)) -> String {
        (0..steps).for_each(|_| step(&mut self));
        format!("sys -k {}", self.calls.join(" , "))
    }

    /// Links only lead down, and `..` only follows a name, so no path leaves the seed's folder.
    fn path(&mut self) -> String {
        let [x, y, z] = [(); 3].map(|()| self.rng.choice(NAMES).unwrap());
        match self.rng.u8(..20) {
            ..10 => x.into(),
            10..17 => format!("{x}/{y}"),
            17..19 => format!("{x}/{y}/{z}"),
            _ => format!("{x}/../{y}"),
        }
    }

    fn open(&mut self, path: &str, flags: &str) {
        self.calls.push(format!("open {path} O_WRONLY+{flags} 0644"));
        self.opens.push(self.calls.len());
    }

    /// Writes bytes that no other step writes.
    fn write(&mut self, open: usize) {
        self.calls.push(format!("write @{open} x{:08x} 9", self.rng.u32(..)));
    }

    /// A step towards the first state. It makes no hard links, since no receipt can name a link that it never met.
    fn build(&mut self) {
        let (path, other) = (self.path(), self.path());
        match self.rng.u8(..10) {
            ..5 => self.calls.push(format!("mkdir {path} 0755")),
            5..9 => {
                self.open(&path, "O_CREAT");
                self.write(self.calls.len());
            }
            _ => self.calls.push(format!("symlink {other} {path}")),
        }
    }

    fn change(&mut self) {
        let (path, other) = (self.path(), self.path());
        let call = match self.rng.u8(..26) {
            ..4 => {
                let flags = self.rng.choice([
                    "O_APPEND",
                    "O_CREAT+O_APPEND",
                    "O_CREAT+O_TRUNC",
                    "O_CREAT+O_EXCL",
                ]);
                self.open(&path, flags.unwrap());
                return self.write(self.calls.len());
            }
            4 => return self.open(&path, "O_APPEND"),
            5..7 => {
                return self
                    .rng
                    .choice(self.opens.clone())
                    .into_iter()
                    .for_each(|open| self.write(open));
            }
            7..10 => format!("unlink {path}"),
            10..12 => format!("rmdir {path}"),
            12..14 => format!("mkdir {path} 0755"),
            14..19 => format!("rename {path} {other}"),
            19..21 => format!("renameat2 AT_FDCWD {path} AT_FDCWD {other} RENAME_EXCHANGE"),
            21..23 => format!("link {path} {other}"),
            23..25 => format!("symlink {other} {path}"),
            _ => format!("chmod {path} 07{:02o}", self.rng.u8(..64)),
        };
        self.calls.push(call);
    }
}
