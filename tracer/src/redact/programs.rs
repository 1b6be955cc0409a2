//! Where programs take a secret that has no telling name. `--password` and its like need no row.

/// Lists of options are separated by spaces.
#[derive(Clone, Copy)]
pub enum Takes {
    /// `-p SECRET`, `-pSECRET` or `--option=SECRET`.
    Value(&'static str),
    /// `-pSECRET` only: alone, the option asks for it.
    Attached(&'static str),
    /// `-u USER:SECRET`, with this sign between the two.
    Pair(&'static str, u8),
    /// `-b NAME=SECRET`. With no `=`, it is a file.
    Cookies(&'static str),
    /// The operands after the verb, but for this many.
    Operands(usize),
    /// The last operand.
    Last,
    /// Each operand that is `NAME=SECRET`, with this sign between the two.
    Fields(u8),
    /// An operand such as `USER/SECRET@HOST`.
    Logon,
    /// `NAME SECRET`, where the name is that of a secret.
    Setting,
    /// Standard input.
    Input,
    /// Standard input, if that is `USER:SECRET`.
    InputPair,
}

use Takes::*;

/// The programs, the verbs or options of which one must come first (if any), and what they take.
#[rustfmt::skip]
pub const PROGRAMS: &[(&str, &str, Takes)] = &[
    // The web
    ("curl", "", Pair("-u --user -U --proxy-user -E --cert", b':')),
    ("curl", "", Cookies("-b --cookie")),
    ("curl", "", Value("--oauth2-bearer --tlspassword")),
    ("http https xh", "", Pair("-a --auth", b':')),
    ("ab", "", Pair("-A -P", b':')),
    ("lftp", "", Pair("-u", b',')),
    ("ncftp ncftpget ncftpput", "", Value("-p")),
    // Databases and brokers
    ("mysql mysqladmin mysqlcheck mysqldump mysqlimport mysqlpump mysqlsh mysqlshow mysqlslap mysqlbinlog", "", Attached("-p")),
    ("mariadb mariadb-admin mariadb-check mariadb-dump mariadb-import", "", Attached("-p")),
    ("mysqladmin mariadb-admin", "password", Operands(0)),
    ("mongo mongosh mongodump mongorestore mongoexport mongoimport mongostat mongotop mongofiles", "", Value("-p")),
    ("redis-cli redis-benchmark valkey-cli keydb-cli", "", Value("-a")),
    ("redis-cli valkey-cli keydb-cli", "auth AUTH", Operands(0)),
    ("redis-cli valkey-cli keydb-cli", "set SET", Setting),
    ("sqlcmd bcp osql tsql", "", Value("-P")),
    ("sqlplus rman expdp impdp sqlldr", "", Logon),
    ("cqlsh cypher-shell couchbase-cli rabbitmqadmin influx mycli", "", Value("-p")),
    ("influx", "", Value("-t")),
    ("etcdctl", "", Pair("--user", b':')),
    ("rabbitmqctl", "add_user change_password authenticate_user", Operands(1)),
    ("mosquitto_pub mosquitto_sub mosquitto_rr", "", Value("-P")),
    ("ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldapcompare ldapmodrdn ldappasswd", "", Value("-w")),
    ("ldappasswd", "", Value("-s -a")),
    ("slappasswd", "", Value("-s")),
    // Logins and clouds
    ("docker podman nerdctl buildah skopeo helm oras crane cosign az oc cf argocd fly", "login", Value("-p")),
    ("cf", "auth", Operands(1)),
    ("vault bao wandb", "login", Operands(0)),
    ("vault bao", "unseal", Operands(0)),
    ("cargo snyk", "login auth", Operands(0)),
    ("ngrok", "authtoken add-authtoken add-api-key", Operands(0)),
    ("twine", "upload register", Value("-p")),
    ("poetry", "publish", Value("-p")),
    ("poetry", "http-basic.*", Operands(1)),
    ("poetry", "pypi-token.*", Operands(0)),
    ("dotnet nuget", "push delete", Value("-k")),
    ("nuget", "setapikey setApiKey", Operands(0)),
    ("gem", "push", Value("-k")),
    ("codecov doctl", "", Value("-t")),
    ("mc mcli", "set", Operands(3)),
    ("gh glab", "secret variable", Value("-b --body -v --value")),
    ("gh glab wrangler docker podman vercel gcloud firebase", "secret secrets env functions:secrets:set", Input),
    ("vault bao", "put patch", Fields(b'=')),
    ("fly flyctl supabase", "secrets", Fields(b'=')),
    ("bundle", "config", Fields(b':')),
    ("aws", "secretsmanager", Value("--secret-string --secret-binary")),
    ("aws", "put-parameter", Value("--value")),
    ("az", "secret", Value("--value")),
    ("kubectl oc", "secret", Pair("--from-literal", b'=')),
    ("pulumi", "--secret", Operands(1)),
    ("dotnet", "user-secrets", Operands(2)),
    ("aws git npm pnpm yarn pip pip3 bundle composer conda gcloud az pulumi kubectl poetry netlify nmcli launchctl",
        "set config setenv env:set connect modify add", Setting),
    ("setenv setx ENV", "", Setting),
    // Keys and archives
    ("openssl", "enc aes-* des* chacha20", Value("-k -K")),
    ("openssl", "dgst sha*", Value("-hmac")),
    ("openssl", "passwd", Operands(0)),
    ("ssh-keygen", "", Value("-N -P")),
    ("keytool", "", Value("-new")),
    ("security", "add-generic-password add-internet-password", Value("-w")),
    ("security", "unlock-keychain create-keychain import", Value("-p -P")),
    ("zip unzip zipcloak", "", Value("-P")),
    ("7z 7za 7zr 7zz rar unrar", "", Attached("-p -hp")),
    ("pdftk", "user_pw owner_pw input_pw", Operands(0)),
    ("gpg gpg2", "--passphrase-fd*", Input),
    ("ansible-vault", "encrypt_string", Operands(0)),
    // Accounts and machines
    ("sshpass", "", Value("-p")),
    ("plink pscp psftp putty", "", Value("-pw")),
    ("chpasswd passwd smbpasswd cryptsetup kinit vncpasswd", "", Input),
    ("sudo", "-S --stdin", Input),
    ("base64", "", InputPair),
    ("useradd usermod groupadd", "", Value("-p")),
    ("htpasswd", "-nb* -bn* -Bbn -nBb -Bnb", Operands(1)),
    ("htpasswd mosquitto_passwd", "-b -bc -cb -bB -Bb -Bbc -Bcb -cbB -bBc -cBb -bcB", Operands(2)),
    ("wpa_passphrase", "", Operands(1)),
    ("smbclient rpcclient smbget net", "", Pair("-U --user", b'%')),
    ("ipmitool", "", Value("-P")),
    ("snmpget snmpwalk snmpset snmpbulkwalk", "", Value("-c -A -X")),
    ("rdesktop", "", Value("-p")),
    ("xfreerdp xfreerdp3 wlfreerdp", "", Attached("/p:")),
    ("mkpasswd", "", Last),
];

/// Options with which any program reads a secret from its standard input.
pub const READ_INPUT: &[&str] =
    &["--password-stdin", "--passphrase-stdin", "--token-stdin", "--with-token", "--with-api-key"];

/// What follows one of these is its own, and not of a program that was named before it.
pub const ORDINARY: &[&str] =
    &["ssh", "scp", "sftp", "rsync", "mkdir", "cp", "ls", "grep", "ps", "ssh-copy-id"];

/// The operands of these are never programs.
#[rustfmt::skip]
pub const RUN_NOTHING: &[&str] = &[
    "mkdir", "cp", "mv", "rm", "ls", "cd", "cat", "grep", "rg", "git", "man", "which", "apt", "apt-get", "apk", "brew",
];

/// After one of these comes a script.
pub const BEFORE_A_SCRIPT: &[&str] =
    &["eval", "--command", "-c", "-lc", "-ec", "-ic", "-xc", "-euc"];
