//! Real programs, whose receipts must agree with snapshots of the disk.

use turntrace_tests::{Case, Filesystem, Project, call};

const TREE: &str = "mkdir -p src/a/b src/empty; for f in x y a/p a/q a/b/r a/b/s; do printf '1\\n%s\\n' $f > src/$f; done
    ln -s a/p src/soft; ln src/y src/a/hard";

pub fn cases() -> Vec<Case> {
    let case = |name: &str, more: &str, script: &str| {
        let given = format!("{TREE}\n{more}");
        Case::new(name).given(&given).when(script).then(|it| assert!(!it.changes().is_empty()))
    };
    vec![
        case("coreutils", "", "cp -a src copy; mv src/a/b b; cp src/x b/r; ln -sf x src/soft; chmod -R go-r copy b
            truncate -s 1 b/s; mkdir -p src/empty/n/m; touch src/a/q; mkfifo fifo; mv copy/x src/a/p; rm -r copy/a"),
        case("tar", "tar cf old.tar src; echo edited > src/x; rm src/a/q", "tar xf old.tar; mkdir out; tar xf old.tar -C out; tar cf new.tar out"),
        case("sed -i", "", "sed -i 1d src/x src/a/p; sed -i.bak s/1/2/ src/a/q; sed -i --follow-symlinks s/a/b/ src/soft"),
        case("find and xargs", "", "find src -name '[pr]' -delete; find src -name s | xargs rm; find src -type d -empty -delete"),
        case(
            "git",
            "rm src/a/hard; git init -q -b main --template=; git config maintenance.auto false; git add .; git commit -qm first",
            "git checkout -qb topic; git mv src/a lib; sed -i 1d lib/p; git rm -q src/x; git commit -qam second
            echo draft > src/y; git stash -q; git checkout -q main; git merge -q topic",
        ),
    ]
}

#[test]
fn git_housekeeping_agrees_with_the_disk_natively() {
    let project = Project::new();
    project
        .sh("git init -q; cp -r /usr/include/linux/netfilter src; git add .; git commit -qm first");
    project.agrees_with_disk("git clone -q . copy; git rm -rq src/ipset; git commit -qm second; git gc -q; git reset -q --hard HEAD~");
}

#[test]
fn python_agrees_with_the_disk_natively() {
    let project = Project::new();
    project.sh(TREE);
    let program = "
import compileall, os, pathlib, shutil, sqlite3, tempfile
shutil.copytree('src', 'copy', symlinks=True)
shutil.rmtree('src/a/b')
shutil.move('copy/a', 'moved')
pathlib.Path('module.py').write_text('x = 1')
compileall.compile_file('module.py', quiet=1)
with tempfile.NamedTemporaryFile('w', dir='src', delete=False) as file:
    file.write('new')
os.replace(file.name, 'src/x')
with tempfile.TemporaryFile(dir='.') as file, tempfile.TemporaryDirectory(dir='.') as folder:
    file.write(b'scratch')
    shutil.copy2('src/y', folder)
with sqlite3.connect('data.db') as database:
    database.execute('create table t (x)')
";
    std::fs::write(project.home.join("program.py"), program).unwrap();
    let receipt = project.agrees_with_disk("python3 ~/program.py");
    assert_eq!(project.change(&receipt, "src/x")["replaced"], true);
}

#[test]
fn a_c_build_agrees_with_the_disk_natively() {
    let project = Project::new();
    project.sh(
        r"echo 'int one(void); int main(void) { return one() - 1; }' > main.c; echo 'int one(void) { return 1; }' > one.c
        printf 'CFLAGS = -MD\napp: main.o libone.a\n\tcc -o app $^\n\tstrip app\nlibone.a: one.o\n\tar rcs $@ $^\n' > Makefile
        make -s; rm main.o",
    );
    let receipt = project.agrees_with_disk("echo >> one.c; make -sBj2; ./app; rm one.d");
    assert_eq!(project.change(&receipt, "main.o")["effect"], "created");
    assert_eq!(project.change(&receipt, "app")["effect"], "modified");
}

#[test]
fn deleting_100000_files_loses_nothing_natively() {
    let mut project = Project::new();
    // The fastest filesystem gives the collector the least time.
    project.move_to(Filesystem::Tmpfs);
    project.sh("mkdir d; cd d; seq -f 'a-file-with-a-usual-name-%g.js' 100000 | xargs touch");
    let receipt = project.record(&call("c1", "rm -r d"));
    assert_eq!(receipt["lost_events"], 0);
    assert_eq!(receipt["complete"], true);
    let deleted = project
        .changes(receipt.call("c1"))
        .into_iter()
        .filter(|change| change.starts_with("deleted d/"));
    assert_eq!(deleted.collect::<std::collections::BTreeSet<_>>().len(), 100_000);
}
