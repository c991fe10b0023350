//! Keeps an encrypted, searchable column in SQLite through a key rotation.
//!
//! `cargo run -p sealwright --example sqlite_column`

use rusqlite::{Connection, params, params_from_iter};
use sealwright::Keyring;
use sealwright::record::Records;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const PURPOSE: &str = "users.email";
const USERS: i64 = 200;

fn address(id: i64) -> String {
    format!("user{id}@example.com")
}

fn insert(db: &Connection, emails: &Records, id: i64) -> Result<()> {
    // A searchable column takes no associated data: a search does not know the row.
    let record = emails.seal(b"", address(id).as_bytes())?;
    db.execute("INSERT INTO users VALUES (?, ?)", params![id, record])?;
    Ok(())
}

/// Looks under every live key, so it works at any point of a rotation.
fn find(db: &Connection, emails: &Records, address: &str) -> Result<Vec<i64>> {
    let candidates = emails.lookup_values(b"", address.as_bytes())?;
    let marks = vec!["?"; candidates.len()].join(", ");
    let mut query = db.prepare(&format!("SELECT id FROM users WHERE email IN ({marks})"))?;
    let ids = query.query_map(params_from_iter(candidates), |row| row.get(0))?;
    Ok(ids.collect::<rusqlite::Result<_>>()?)
}

/// Moves up to `limit` rows to the primary key, and says how many it moved.
fn migrate(db: &Connection, emails: &Records, limit: usize) -> Result<usize> {
    let mut query = db.prepare("SELECT id, email FROM users")?;
    let rows = query.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?;
    let rows: Vec<(i64, Vec<u8>)> = rows.collect::<rusqlite::Result<_>>()?;
    let mut moved = 0;
    for (id, old) in rows
        .iter()
        .filter(|(_, record)| emails.needs_rotation(record))
        .take(limit)
    {
        // The test of the old value keeps a change that was made meanwhile.
        let update = "UPDATE users SET email = ? WHERE id = ? AND email = ?";
        moved += db.execute(update, params![emails.reseal(b"", old)?, id, old])?;
    }
    Ok(moved)
}

fn check(stage: &str, db: &Connection, emails: &Records, users: i64) -> Result<()> {
    for id in 0..users {
        if find(db, emails, &address(id))? != [id] {
            return Err(format!("{stage}: user {id} was not found").into());
        }
    }
    println!("{stage}: found all {users} users");
    Ok(())
}

fn main() -> Result<()> {
    let db = Connection::open_in_memory()?;
    db.execute_batch(
        "CREATE TABLE users (id INTEGER PRIMARY KEY, email BLOB NOT NULL);
         CREATE INDEX by_email ON users (email);",
    )?;

    let keyring = Keyring::generate()?;
    let emails = Records::deterministic(&keyring, PURPOSE);
    (0..USERS / 2).try_for_each(|id| insert(&db, &emails, id))?;
    check("one key", &db, &emails, USERS / 2)?;

    let keyring = keyring.rotated()?;
    let emails = Records::deterministic(&keyring, PURPOSE);
    (USERS / 2..USERS).try_for_each(|id| insert(&db, &emails, id))?;
    check("rotated", &db, &emails, USERS)?;

    while migrate(&db, &emails, 60)? > 0 {
        check("migrating", &db, &emails, USERS)?;
    }

    let emails = Records::deterministic(&keyring.primary().clone().into(), PURPOSE);
    check("old key retired", &db, &emails, USERS)
}

#[test]
fn every_row_is_found_at_every_stage() {
    main().unwrap();
}
