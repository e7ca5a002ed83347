//! What every command is given, what it returns, and how commands are grouped.

use std::path::PathBuf;
use std::sync::Arc;

use pcl_base::clock::Now;
use pcl_base::error::{IoContext, Result};
use pcl_base::project::Project;
use pcl_component::Guest;
use pcl_store::Store;
use pcl_store::sharing::SharedId;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use tempfile::TempDir;

use crate::output::{Printable, Report};

/// The facts of one run that do not come from its own arguments.
#[derive(Clone)]
pub struct Invocation {
    /// The absolute folder the command runs in: `--root`, or the current one.
    pub folder: PathBuf,
    pub now: Now,
    pub guest: Arc<Guest>,
}

pub struct StoreOrStandIn {
    pub store: Store,
    /// Where a stand-in is. It comes last, since Windows deletes no database that is still open.
    _folder: Option<TempDir>,
}

impl Invocation {
    /// The project that holds the folder, or `not_initialized`.
    pub fn project(&self) -> Result<Project> {
        Project::find(&self.folder)
    }

    /// The project's store, made if need be. For a dry run where there is none, it is an empty one.
    pub fn store_or_stand_in(&self, is_dry_run: bool) -> Result<StoreOrStandIn> {
        let mut project = Project::find_or_place(&self.folder);
        let mut folder = None;
        if is_dry_run && !project.database().is_file() {
            let made = TempDir::new().writing(&std::env::temp_dir())?;
            project.root = made.path().into();
            folder = Some(made);
        }
        Ok(StoreOrStandIn { store: Store::open_or_create(&project, self.now)?, _folder: folder })
    }

    /// `text`, or the number that it has in this clone if it is a shared id.
    pub fn numbered(&self, text: &str) -> Result<String> {
        if !SharedId::is_spelled(text) {
            return Ok(text.into());
        }
        Ok(self.snapshot()?.resolve(text)?.map_or(text.into(), |id| id.to_string()))
    }

    /// The project's records as of one moment. Writers wait until the store is dropped.
    pub fn snapshot(&self) -> Result<Store> {
        Store::open_snapshot(&self.project()?)
    }
}

/// A command's arguments, and the function that the CLI and MCP both call.
pub trait Run {
    type Report: Report + JsonSchema + 'static;

    fn run(self, invocation: &Invocation) -> Result<Self::Report>;
}

/// Receives a command's variant names, outermost first, and the schema of its report.
pub type SchemaSink<'a> = dyn FnMut(&[&'static str], fn(&mut SchemaGenerator) -> Schema) + 'a;

/// A command or a group of them.
pub trait Dispatch {
    fn dispatch(self, invocation: &Invocation) -> Result<Box<dyn Printable>>;

    fn schemas(path: &[&'static str], sink: &mut SchemaSink);
}

impl<T: Run> Dispatch for T {
    fn dispatch(self, invocation: &Invocation) -> Result<Box<dyn Printable>> {
        Ok(Box::new(self.run(invocation)?))
    }

    fn schemas(path: &[&'static str], sink: &mut SchemaSink) {
        sink(path, T::Report::json_schema);
    }
}

/// Declares a group of subcommands. A variant's doc comment is its help. A variant may hold another
/// group; groups listed under `flatten` add their commands at this level.
///
/// Arguments are built only for the command being run, which keeps start-up flat as commands grow.
macro_rules! commands {
    (
        $(#[$group_meta:meta])*
        $visibility:vis enum $group:ident { $($(#[$meta:meta])* $name:ident($command:ty)),* $(,)? }
        $(flatten { $($flat_name:ident($flat:ty)),* $(,)? })?
    ) => {
        $(#[$group_meta])*
        #[derive(clap::Subcommand)]
        #[command(defer = true)]
        #[allow(clippy::large_enum_variant, reason = "one value exists per process")]
        $visibility enum $group {
            $($(#[$meta])* $name($command),)*
            $($(#[command(flatten)] $flat_name($flat),)*)?
        }

        // As `Args`, a nested group is built only when it is named; as a subcommand it always is.
        impl clap::Args for $group {
            fn augment_args(command: clap::Command) -> clap::Command {
                <Self as clap::Subcommand>::augment_subcommands(command)
                    .subcommand_required(true)
                    .arg_required_else_help(true)
            }

            fn augment_args_for_update(command: clap::Command) -> clap::Command {
                <Self as clap::Subcommand>::augment_subcommands_for_update(command)
            }
        }

        impl $crate::command::Dispatch for $group {
            fn dispatch(
                self,
                _invocation: &$crate::command::Invocation,
            ) -> pcl_base::error::Result<Box<dyn $crate::output::Printable>> {
                match self {
                    $(Self::$name(command) => command.dispatch(_invocation),)*
                    $($(Self::$flat_name(group) => group.dispatch(_invocation),)*)?
                }
            }

            fn schemas(_path: &[&'static str], _sink: &mut $crate::command::SchemaSink) {
                $(<$command>::schemas(&[_path, &[stringify!($name)]].concat(), _sink);)*
                $($(<$flat>::schemas(_path, _sink);)*)?
            }
        }
    };
}
pub(crate) use commands;
