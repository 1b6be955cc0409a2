//! Makes recordings that no collector would, with a sound hash chain. It follows `docs/format.md`,
//! and shares no code with the journal.

use std::path::Path;

use rusqlite::{Connection, params};

#[derive(Clone, Default)]
pub struct Batch {
    pub count: u32,
    pub keys: Vec<u8>,
    /// These two are unpacked.
    pub outline: Vec<u8>,
    pub files: Vec<u8>,
}

#[derive(Clone)]
pub struct Crafted {
    pub format: u32,
    pub header: Vec<u8>,
    pub batches: Vec<Batch>,
}

impl Crafted {
    pub fn load(path: &Path) -> Crafted {
        let db = Connection::open_with_flags(path, rusqlite::OpenFlags::SQLITE_OPEN_READ_ONLY);
        let db = db.unwrap();
        let unpack = |packed: Vec<u8>| lz4_flex::decompress_size_prepended(&packed).unwrap();
        let batch = |row: &rusqlite::Row| {
            let (outline, files) = (unpack(row.get(2)?), unpack(row.get(3)?));
            Ok(Batch { count: row.get(0)?, keys: row.get(1)?, outline, files })
        };
        let mut rows = db.prepare("SELECT count, keys, outline, files FROM batches").unwrap();
        let header = "SELECT CAST(header AS BLOB) FROM recording";
        Crafted {
            format: db.pragma_query_value(None, "user_version", |row| row.get(0)).unwrap(),
            header: db.query_one(header, [], |row| row.get(0)).unwrap(),
            batches: rows.query_map([], batch).unwrap().map(Result::unwrap).collect(),
        }
    }

    /// Writes it in small pages, and seals it.
    pub fn save(&self, path: &Path) {
        std::fs::write(path, "").unwrap();
        let db = Connection::open(path).unwrap();
        db.execute_batch(&format!(
            "PRAGMA page_size = 512; PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF; BEGIN;
             PRAGMA application_id = 0x54545243; PRAGMA user_version = {};
             CREATE TABLE recording (header, digest);
             CREATE TABLE batches (first INTEGER PRIMARY KEY, count, digest, files_digest, keys, outline, files)",
            self.format
        ))
        .unwrap();
        let hash = |bytes: &[u8]| blake3::hash(bytes).as_bytes().to_vec();
        let (mut first, mut link) = (1_i64, hash(&self.header));
        for Batch { count, keys, outline, files } in &self.batches {
            let [outline, files] = [outline, files].map(|it| lz4_flex::compress_prepend_size(it));
            let numbers = [&first.to_le_bytes()[..], &count.to_le_bytes()].concat();
            link = hash(&[link, numbers, hash(&files), hash(keys), hash(&outline)].concat());
            let row = params![first, count, link, hash(&files), keys, outline, files];
            db.execute("INSERT INTO batches VALUES (?, ?, ?, ?, ?, ?, ?)", row).unwrap();
            first += i64::from(*count);
        }
        db.execute("INSERT INTO recording VALUES (?, ?)", [&self.header, &link]).unwrap();
        db.execute_batch("COMMIT").unwrap();
    }
}
