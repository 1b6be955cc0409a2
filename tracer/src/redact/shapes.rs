//! Secrets that say what they are: tokens with their issuer's prefix, and private keys.

use std::ops::Range;
use std::sync::LazyLock;

use bstr::ByteSlice;

use super::looks::{JUDGED, is_path, is_random, is_words, run};

/// What follows the prefix.
#[derive(Clone, Copy)]
enum Body {
    Hex,
    Capitals,
    Alphanumeric,
    /// With `_` and `-`.
    Word,
    /// With `.`, `~` and `=` as well.
    Dotted,
    /// Either alphabet, with padding.
    Base64,
    /// A hash of a password.
    Crypt,
}

impl Body {
    fn has(self, byte: u8) -> bool {
        let signs: &[u8] = match self {
            Body::Hex => return byte.is_ascii_hexdigit(),
            Body::Capitals => return byte.is_ascii_uppercase() || byte.is_ascii_digit(),
            Body::Alphanumeric => b"",
            Body::Word => b"_-",
            Body::Dotted => b"_-.~=",
            Body::Base64 => b"_-+/=",
            Body::Crypt => b"./$=,+",
        };
        byte.is_ascii_alphanumeric() || signs.contains(&byte)
    }
}

/// Who issues it, its prefixes, what follows them, and how much of that at least.
#[rustfmt::skip]
const SHAPES: &[(&str, &str, Body, usize)] = &[
    ("1Password", "ops_eyJ", Body::Base64, 40),
    ("Adobe", "p8e-", Body::Word, 32),
    ("age", "AGE-SECRET-KEY-1", Body::Capitals, 50),
    ("Airtable, Harness", "pat sat.", Body::Dotted, 64),
    ("Alibaba", "LTAI", Body::Alphanumeric, 12),
    ("Anthropic, OpenAI and their like", "sk- sess-", Body::Word, 20),
    ("Artifactory", "AKCp cmVmd", Body::Alphanumeric, 50),
    ("Atlassian", "ATATT ATCTT ATBB BBDC-", Body::Base64, 24),
    ("AWS", "AKIA ASIA ABIA ACCA", Body::Capitals, 16),
    ("AWS", "ABSK bedrock-api-key- IQoJb3JpZ2lu FwoGZXIvYXdz", Body::Base64, 40),
    ("Brevo", "xkeysib- xsmtpsib-", Body::Word, 60),
    ("Buildkite, CircleCI", "bkua_ bkct_ CCIPAT_ CCIPRJ_", Body::Word, 30),
    ("Cerebras, Fireworks, Groq", "csk- fw_ gsk_", Body::Alphanumeric, 24),
    ("Clojars, crates.io", "CLOJARS_ cio", Body::Alphanumeric, 32),
    ("Cloudflare", "v1.0-", Body::Word, 150),
    ("Cloudflare", "cfk_ cfut_ cfat_", Body::Alphanumeric, 40),
    ("Contentful, Figma", "CFPAT- figd_", Body::Word, 36),
    ("Databricks", "dapi", Body::Hex, 32),
    ("DigitalOcean", "dop_v1_ doo_v1_ dor_v1_", Body::Alphanumeric, 40),
    ("Docker", "dckr_pat_ dckr_oat_ SWMTKN-1-", Body::Word, 20),
    ("Doppler", "dp.pt. dp.st. dp.ct. dp.sa. dp.scim. dp.audit.", Body::Dotted, 40),
    ("Dropbox", "sl.", Body::Dotted, 100),
    ("Duffel, Shippo", "duffel_test_ duffel_live_ shippo_test_ shippo_live_", Body::Word, 40),
    ("Dynatrace", "dt0c01. dt0s01.", Body::Dotted, 60),
    ("EasyPost", "EZAK EZTK", Body::Alphanumeric, 50),
    ("Facebook, Square", "EAA", Body::Word, 56),
    ("Flutterwave", "FLWSECK- FLWSECK_TEST-", Body::Word, 12),
    ("Fly.io", "fo1_ fm1a_ fm1r_ fm2_", Body::Base64, 40),
    ("Frame.io", "fio-u-", Body::Base64, 60),
    ("GitHub", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", Body::Word, 20),
    ("GitLab", "glpat- gldt- glrt- glcbt- glptt- glft- glffct- glimt- glagent- gloas- glsoat- GR1348941", Body::Dotted, 16),
    ("Google", "AIza GOCSPX- 1//0", Body::Word, 24),
    ("Google", "ya29. AQ.Ab", Body::Dotted, 20),
    ("Grafana", "glc_ glsa_ eyJrIjoi", Body::Base64, 32),
    ("HashiCorp", "hvs. hvb. hvr.", Body::Word, 24),
    ("Heroku", "HRKU-", Body::Word, 36),
    ("HubSpot", "pat-na1- pat-eu1-", Body::Word, 36),
    ("Hugging Face", "hf_ api_org_", Body::Alphanumeric, 30),
    ("Infracost", "ico-", Body::Alphanumeric, 32),
    ("LangSmith, Pinecone, Tavily", "lsv2_pt_ lsv2_sk_ pcsk_ tvly-", Body::Word, 30),
    ("Linear, Notion", "lin_api_ lin_oauth_ ntn_ secret_", Body::Alphanumeric, 40),
    ("Mailgun", "key-", Body::Alphanumeric, 32),
    ("Mapbox", "sk.eyJ", Body::Dotted, 40),
    ("Neon, Netlify, Render", "napi_ nfp_ nfc_ rnd_", Body::Alphanumeric, 24),
    ("New Relic", "NRAK- NRII- NRAA-", Body::Word, 25),
    ("npm", "npm_", Body::Alphanumeric, 30),
    ("NuGet", "oy2", Body::Alphanumeric, 43),
    ("NVIDIA, Perplexity, xAI", "nvapi- pplx- xai-", Body::Word, 40),
    ("Octopus", "API-", Body::Capitals, 26),
    ("OpenShift", "sha256~", Body::Word, 43),
    ("PlanetScale", "pscale_tkn_ pscale_pw_ pscale_oauth_", Body::Dotted, 32),
    ("PostHog, Prefect", "phx_ pnu_ pnb_", Body::Alphanumeric, 36),
    ("Postman", "PMAK-", Body::Word, 50),
    ("Pulumi, ReadMe, RubyGems", "pul- rdme_ rubygems_", Body::Alphanumeric, 40),
    ("PyPI", "pypi-Ag", Body::Word, 30),
    ("Replicate, Resend", "r8_ re_", Body::Word, 30),
    ("Scalingo", "tk-us-", Body::Word, 48),
    ("SendGrid", "SG.", Body::Dotted, 50),
    ("Sentry", "sntrys_ sntryu_", Body::Base64, 40),
    ("Shopify", "shpat_ shpca_ shppa_ shpss_", Body::Alphanumeric, 32),
    ("Slack", "xoxa- xoxb- xoxc- xoxd- xoxe- xoxe. xoxo- xoxp- xoxr- xoxs- xapp-", Body::Dotted, 10),
    ("SonarQube, Sourcegraph", "squ_ sqp_ sqa_ sgp_", Body::Word, 40),
    ("Square", "sq0atp- sq0csp-", Body::Word, 22),
    ("Stripe", "sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_", Body::Word, 10),
    ("Stripe, Svix", "whsec_", Body::Base64, 24),
    ("ElevenLabs and others", "sk_", Body::Alphanumeric, 32),
    ("Supabase", "sbp_ sb_secret_", Body::Word, 24),
    ("Tailscale", "tskey-", Body::Word, 20),
    ("Twilio", "SK", Body::Hex, 32),
    ("Typeform, Vercel", "tfp_ vcp_ vck_ vci_", Body::Word, 24),
    ("Weights & Biases", "wandb_v1_", Body::Word, 40),
    ("a JSON web token", "eyJ", Body::Dotted, 30),
    ("a PEM file or a web token, in base64", "LS0tLS1CRUdJTi ZXlK", Body::Base64, 60),
    ("crypt(3)", "$1$ $2a$ $2b$ $2y$ $5$ $6$ $y$ $apr1$ $argon2", Body::Crypt, 24),
];

/// Tokens that have their mark in the middle: the issuer, the mark, and how much precedes and follows it.
const MARKS: &[(&str, &str, usize, usize)] = &[
    ("Microsoft Entra", "Q~", 4, 31),
    ("Terraform Cloud", ".atlasv1.", 14, 60),
    ("Telegram", ":AA", 8, 32),
    ("Mailchimp", "-us", 32, 1),
];

type Shape = (&'static str, Body, usize);

/// Sorted by prefix.
static PREFIXES: LazyLock<Vec<Shape>> = LazyLock::new(|| {
    let each = |&(_, prefixes, body, least): &(_, &'static str, _, _)| {
        prefixes.split(' ').map(move |prefix| (prefix, body, least))
    };
    let mut all: Vec<Shape> = SHAPES.iter().flat_map(each).collect();
    all.sort_unstable_by_key(|shape| shape.0.as_bytes()[0]);
    all
});

pub fn find(text: &[u8], found: &mut Vec<Range<usize>>) {
    let mut at = 0;
    while at < text.len() {
        match starts_a_word(text, at).then(|| token(&text[at..])).flatten() {
            Some(length) => {
                found.push(at..at + length);
                at += length;
            }
            None => at += 1,
        }
    }
    marked(text, found);
    private_keys(text, found);
}

fn starts_a_word(text: &[u8], at: usize) -> bool {
    match text[..at] {
        [.., b'\\', b'n' | b't'] | [.., b'%', _, _] | [.., b' ', b'-', _] | [] => true,
        [.., last] => !last.is_ascii_alphanumeric(),
    }
}

/// The length of the token that `text` starts with.
fn token(text: &[u8]) -> Option<usize> {
    // Most words are too short for any, and so most commands never need the table.
    text.get(..15)?.iter().all(u8::is_ascii_graphic).then_some(())?;
    let first = PREFIXES.partition_point(|shape| shape.0.as_bytes()[0] < text[0]);
    let mut shapes = PREFIXES[first..].iter().take_while(|shape| shape.0.as_bytes()[0] == text[0]);
    shapes.find_map(|&(prefix, body, least)| {
        let rest = text.strip_prefix(prefix.as_bytes())?;
        let near = &rest[..rest.len().min(least.max(JUDGED))];
        let start = &near[..run(near, |it| body.has(it))];
        let mut stretches = start.split(|it| !it.is_ascii_alphanumeric());
        let mut is_unbroken =
            || stretches.any(|it| it.len() >= start.len().min(20) && !is_words(it));
        let is_file = || is_path(&near[..run(near, |it| Body::Dotted.has(it))]);
        let is_token = start.len() >= least
            && (is_random(start) || is_unbroken() && prefix.len() > 3)
            && (prefix.len() > 4 || start.contains(&b'/') || !is_file());
        is_token.then(|| {
            let whole = &rest[..run(rest, |it| body.has(it))];
            prefix.len() + whole.strip_suffix(b".").unwrap_or(whole).len()
        })
    })
}

fn marked(text: &[u8], found: &mut Vec<Range<usize>>) {
    for &(_, mark, before, after) in MARKS {
        for at in text.find_iter(mark) {
            let near = &text[at + mark.len()..text.len().min(at + JUDGED)];
            let head =
                text[..at].iter().rev().take(before + 8).take_while(|it| Body::Word.has(**it));
            let (head, tail) = (head.count(), run(near, |it| Body::Dotted.has(it)));
            let place = at - head..at + mark.len() + tail;
            // After a mark at the end comes only a short number.
            let fits = after > 1 || tail <= 2 && near[..tail].iter().all(u8::is_ascii_digit);
            if head >= before && tail >= after && fits && is_random(&text[place.clone()]) {
                found.push(place);
            }
        }
    }
}

fn private_keys(text: &[u8], found: &mut Vec<Range<usize>>) {
    let mut dashes = text.find_iter("-----BEGIN ").peekable();
    while let Some(begin) = dashes.next() {
        let block =
            &text[begin + 11..dashes.peek().map_or(text.len(), |next| (*next).max(begin + 11))];
        let Some((label, rest)) = block.split_once_str("-----") else { continue };
        if label.len() > 64
            || !label.contains_str("PRIVATE KEY") && !label.contains_str("Static key")
        {
            continue;
        }
        // One that is cut short runs as far as its lines look like a key's.
        let is_of_key = |line: &&[u8]| {
            !line.trim().contains(&b' ')
                || line.contains_str("-Type: ")
                || line.contains_str("-Info: ")
        };
        let lines = || rest.lines_with_terminator().take_while(is_of_key).map(<[u8]>::len).sum();
        let body = &rest[..rest.find("-----END").unwrap_or_else(lines)];
        let start = begin + 11 + label.len() + 5;
        found.extend(
            body.iter().any(u8::is_ascii_alphanumeric).then_some(start..start + body.len()),
        );
    }
}
