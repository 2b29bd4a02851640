//! The hub's folder on disk. It holds a redb database, and a file that gives the format's version and is locked while a
//! hub runs. A save is atomic, and is on disk when it returns.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use redb::{Database, ReadableDatabase, ReadableTable, TableDefinition};

use crate::diagnostic::{Problem, Result};
use crate::source::describe_io;
use crate::wire::hub::{Change, Ledger};

const VERSION: u64 = 1;
const FORMAT_FILE: &str = "hub.format";
const DATABASE_FILE: &str = "hub.redb";
const TABLE: TableDefinition<&[u8], &[u8]> = TableDefinition::new("ledger");
/// The cache is small because the ledger already holds everything in memory.
const CACHE_BYTES: usize = 8 << 20;

pub struct Store {
    folder: PathBuf,
    /// `None` after a failed write, because redb refuses further writes until it is reopened.
    database: Option<Database>,
    _lock: File,
}

impl Store {
    /// Fills `ledger` with what was saved.
    pub fn open(folder: &Path, ledger: &mut Ledger) -> Result<Self> {
        let lock = lock_folder(folder)?;
        let load = |ledger: &mut Ledger| {
            let database = open_database(folder)?;
            for row in database.begin_read()?.open_table(TABLE)?.range(..)? {
                let (key, value) = row?;
                let restored = ledger.restore(key.value(), value.value());
                restored.ok_or_else(|| io::Error::other("a record in it is damaged"))?;
            }
            Ok(database)
        };
        let database = create_if_missing(folder).and_then(|()| load(ledger)).map_err(|error| {
            Problem::new(format!("cannot open `{}`: {}", folder.join(DATABASE_FILE).display(), describe(error)))
                .hint("choose another folder with `--store`, or move this one away to start with empty rooms")
        })?;
        Ok(Self { folder: folder.into(), database: Some(database), _lock: lock })
    }

    /// Commits `changes`. After a failure, call this again with the same changes.
    pub fn save(&mut self, changes: &[Change]) -> Result<()> {
        let database = self.database.take().map_or_else(|| open_database(&self.folder), Ok);
        let saved = database.and_then(|database| write(&database, changes).map(|()| database));
        self.database = Some(saved.map_err(|error| {
            Problem::new(format!("cannot write `{}`: {}", self.folder.join(DATABASE_FILE).display(), describe(error)))
        })?);
        Ok(())
    }
}

/// Locks the folder and checks its format. This must come before the database is opened, because opening writes to it.
fn lock_folder(folder: &Path) -> Result<File> {
    let refuse = |why: &str, hint: &str| Problem::new(format!("the store `{}` {why}", folder.display())).hint(hint);
    let cannot = |error: io::Error| {
        refuse(&format!("cannot be used: {}", describe_io(&error)), "choose another folder with `--store`")
    };
    fs::create_dir_all(folder).map_err(cannot)?;
    let mut options = File::options();
    let mut file = options.read(true).write(true).create(true).open(folder.join(FORMAT_FILE)).map_err(cannot)?;
    file.try_lock().map_err(|error| match error {
        TryLockError::WouldBlock => refuse("is in use by another hub", "stop that one, or choose another `--store`"),
        TryLockError::Error(error) => cannot(error),
    })?;
    let mut format = String::new();
    (&file).take(100).read_to_string(&mut format).map_err(cannot)?;
    match format.trim().parse() {
        Ok(VERSION) => {}
        Ok(version) if version > VERSION => {
            return Err(refuse("was written by a newer choreograph", "use that, or another `--store`"));
        }
        _ if format.is_empty() => {
            file.write_all(format!("{VERSION}\n").as_bytes()).and_then(|()| file.sync_all()).map_err(cannot)?;
        }
        _ => return Err(refuse(&format!("has a damaged `{FORMAT_FILE}`"), "choose another folder with `--store`")),
    }
    Ok(file)
}

/// Creates the database under a temporary name and then renames it, so that a kill cannot leave half a database.
fn create_if_missing(folder: &Path) -> Result<(), redb::Error> {
    let (path, draft) = (folder.join(DATABASE_FILE), folder.join("hub.draft"));
    if !path.try_exists()? {
        let mut options = File::options();
        // The database holds the secrets with which clients resume their sessions.
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        options.write(true).create(true).truncate(true).open(&draft)?;
        write(&Database::create(&draft)?, &[])?;
        fs::rename(draft, path)?;
        // Windows cannot open a folder, and needs no such step.
        let _ = File::open(folder).and_then(|folder| folder.sync_all());
    }
    Ok(())
}

fn open_database(folder: &Path) -> Result<Database, redb::Error> {
    let mut builder = Database::builder();
    Ok(builder.set_cache_size(CACHE_BYTES).set_check_integrity_on_open(true).open(folder.join(DATABASE_FILE))?)
}

fn write(database: &Database, changes: &[Change]) -> Result<(), redb::Error> {
    let transaction = database.begin_write()?;
    let mut table = transaction.open_table(TABLE)?;
    for (key, value) in changes {
        match value {
            Some(value) => table.insert(&key[..], &value[..])?,
            None => table.remove(&key[..])?,
        };
    }
    drop(table);
    Ok(transaction.commit()?)
}

fn describe(error: redb::Error) -> String {
    if let redb::Error::Io(error) = &error { describe_io(error) } else { error.to_string() }
}
