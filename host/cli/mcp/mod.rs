//! `pcl mcp`: the Model Context Protocol on stdio. The only command that starts an async runtime.

use std::sync::Arc;

use pcl_base::clock::Now;
use pcl_base::error::{Error, Result};
use pcl_base::terminal;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use schemars::JsonSchema;
use serde::Serialize;

use crate::command::{Invocation, Run};
use crate::output::{Page, Report};

mod change_task;
mod entry;
mod reply;
mod tools;
mod worktree;

use entry::Entry;

#[derive(clap::Args)]
pub struct Serve {
    /// Offer only the tools that change no records
    #[arg(long)]
    pub read_only: bool,
    /// A time that was given stands for every call; otherwise each call reads the clock.
    #[arg(from_global)]
    pub now: Option<Now>,
}

/// The client has closed the connection.
#[derive(Serialize, JsonSchema)]
pub struct Served {}

impl Run for Serve {
    type Report = Served;

    fn run(self, invocation: &Invocation) -> Result<Served> {
        let tools = tools::all().into_iter().filter(|tool| !(self.read_only && tool.writes));
        let server = Server {
            tools: tools.map(Arc::new).collect(),
            invocation: invocation.clone(),
            fixed_time: self.now,
        };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build();
        let runtime = runtime.map_err(stopped)?;
        let served = runtime.block_on(async {
            match server.serve(rmcp::transport::stdio()).await {
                Ok(running) => running.waiting().await.map(drop).map_err(stopped),
                Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
                Err(cause) => Err(stopped(cause)),
            }
        });
        // Dropping the runtime would wait for a read of stdin that may never end.
        runtime.shutdown_background();
        served.map(|()| Served {})
    }
}

fn stopped(cause: impl std::error::Error) -> Error {
    Error::usage("mcp_failed", format!("the MCP session ended early: {cause}"))
        .hint("start `pcl mcp` from an MCP client; `pcl setup` registers it with one")
}

impl Report for Served {
    fn render(&self, _: &mut Page) {}
}

struct Server {
    tools: Vec<Arc<Entry>>,
    /// Its clones share one warm component.
    invocation: Invocation,
    fixed_time: Option<Now>,
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("pcl", env!("CARGO_PKG_VERSION")))
            .with_instructions(tools::INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.tools.iter().map(|it| it.tool.clone()).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let entry = self.tools.iter().find(|it| it.tool.name == request.name).cloned();
        let unknown = || format!("there is no tool `{}` on this server", request.name);
        let entry = entry.ok_or_else(|| ErrorData::invalid_params(unknown(), None))?;
        let now = self.fixed_time.unwrap_or_else(Now::from_clock);
        let invocation = Invocation { now, ..self.invocation.clone() };
        // Off the protocol's thread, so that pings are answered while a large tree is indexed.
        let called = tokio::task::spawn_blocking(move || {
            let arguments = request.arguments.unwrap_or_default();
            let (outcome, warnings) =
                terminal::collect_warnings(|| entry.call(arguments, &invocation));
            reply::result(outcome, &warnings, &invocation.guest)
        });
        let result = called.await.map_err(|it| ErrorData::internal_error(it.to_string(), None))?;
        Ok(result.into())
    }
}
