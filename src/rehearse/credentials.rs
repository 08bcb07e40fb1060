//! Tells credentials from other files and variables, by name and by content.

use std::ffi::OsString;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::Regex;

fn pattern(alternatives: &[&str]) -> Regex {
    Regex::new(&format!("(?-u){}", alternatives.join("|"))).expect("a fixed pattern")
}

static FILE_NAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&[
        r"^\.(ssh|aws|azure|gnupg|kube|docker|gcloud|password-store|secrets?)$",
        r"^[._](netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials|vault-token|s3cfg|boto|my\.cnf)$",
        r"^\.env(rc)?($|[._-])|\.env$|^id_(rsa|dsa|ecdsa|ed25519)|^kubeconfig$|^secrets?$",
        r"\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|token|secret|tfvars|tfstate)$",
        r"(^|[._-])(credentials?|secrets?|passwords?|api[_-]?keys?|token|auth|service[_-]?account)([._-][^.]*)?\.(json|toml|ya?ml|ini|txt|conf|cfg|csv|xml|properties)$",
        r"^\.?(credentials|token|api[_-]?key)$",
    ])
});

static VARIABLE_NAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&[
        r"SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|ASKPASS|TOKEN($|_)|(API|ACCESS|PRIVATE)KEY",
        r"(^|_)(KEYS?|PASS|PAT|AUTH|AUTHORIZATION|BEARER|COOKIE|CREDS|DSN|JWT|WEBHOOK)($|_)",
        r"_PWD$|CONNECTION_STRING|^AWS_(PROFILE|CONFIG_FILE|ROLE_ARN)$",
        r"^(KUBECONFIG|DOCKER_CONFIG|NETRC|GNUPGHOME|PGPASSFILE|CLOUDSDK_CONFIG|(GH|AZURE|CLAUDE)_CONFIG_DIR)$",
    ])
});

/// Private keys and the tokens of well-known services.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&[
        r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(\s|\\n)+[A-Za-z0-9+/]{4}",
        r"\b(sk-[A-Za-z0-9_-]{32}|[sr]k_live_[A-Za-z0-9]{16}|gh[pousr]_[A-Za-z0-9]{30})",
        r"\b(github_pat_\w{30}|glpat-[\w-]{20}|xox[abprs]-[\w-]{20}|hf_[A-Za-z0-9]{30})",
        r"\b((AKIA|ASIA)[A-Z0-9]{16}\b|AIza[\w-]{35})",
    ])
});

static URL_WITH_PASSWORD: LazyLock<Regex> = LazyLock::new(|| pattern(&[r"://[^/\s:@]*:[^/\s@]+@"]));

/// Whether a file or a directory is named like a store of credentials.
pub fn is_named_like_one(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let template = [".example", ".sample", ".template"].iter().any(|end| name.ends_with(end));
    !template && FILE_NAME.is_match(name.as_bytes())
}

/// Whether a small text file holds a key or a token.
pub fn holds_one(path: &Path) -> bool {
    const LARGEST: u64 = 64 << 10;
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(LARGEST + 1).read_to_end(&mut bytes));
    read.is_ok_and(|size| size as u64 <= LARGEST) && !bytes.contains(&0) && TOKEN.is_match(&bytes)
}

/// Whether a path lies among installed packages. Those are full of sample keys, certificates and
/// modules called `credentials`, none of them the user's, and the job cannot run without them.
pub fn is_installed(path: &Path) -> bool {
    path.iter().any(|part| part == "node_modules" || part == "site-packages")
}

/// The names of the variables that hold a credential or lead to one.
pub fn variables(environment: impl Iterator<Item = (OsString, OsString)>) -> Vec<OsString> {
    let holds = |(name, value): &(OsString, OsString)| {
        let value = value.as_encoded_bytes();
        VARIABLE_NAME.is_match(name.to_ascii_uppercase().as_encoded_bytes())
            || TOKEN.is_match(value)
            || URL_WITH_PASSWORD.is_match(value)
    };
    environment.filter(holds).map(|(name, _)| name).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stores_of_credentials_are_known_by_name_and_source_files_are_not() {
        let stores = ".env .ENV.local prod.env .netrc a/id_ed25519 tls.pem .aws secrets \
                      credentials.json client_secret_1.json service-account.json api_key.txt";
        for name in stores.split_whitespace() {
            assert!(is_named_like_one(Path::new(name)), "{name}");
        }
        for name in "secrets.py auth.rs tokenizer.json .env.example keys.rs authors.txt".split(' ')
        {
            assert!(!is_named_like_one(Path::new(name)), "{name}");
        }
    }

    #[test]
    fn variables_are_known_by_name_or_by_value() {
        let token = format!("ghp_{}", "x".repeat(36));
        let environment = [
            ("OPENAI_API_KEY", "a"),
            ("github_token", "a"),
            ("SSH_AUTH_SOCK", "/a"),
            ("DATABASE_URL", "postgres://app:made-up@db.invalid/app"),
            ("PLAIN", &token),
            ("PATH", "/bin"),
            ("PWD", "/a"),
            ("MAX_TOKENS", "9"),
            ("GIT_AUTHOR_NAME", "a"),
            ("SITE", "https://example.invalid:8080/a@b"),
        ];
        let found = variables(environment.iter().map(|(name, value)| (name.into(), value.into())));
        let expected = ["OPENAI_API_KEY", "github_token", "SSH_AUTH_SOCK", "DATABASE_URL", "PLAIN"];
        assert_eq!(found, expected);
    }
}
