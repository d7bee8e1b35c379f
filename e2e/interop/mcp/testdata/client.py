"""Usage: client.py CALLS PROGRAM ARGUMENT...

Starts a server with the official client, lists its tools, and makes the calls,
which are a JSON list of [tool, arguments]. Prints all that came back as JSON.
"""

import asyncio
import json
import os
import sys

from mcp import ClientSession, StdioServerParameters, stdio_client


async def main():
    calls, program, *arguments = sys.argv[1:]
    server = StdioServerParameters(command=program, args=arguments, env=dict(os.environ))
    async with stdio_client(server) as (read, write), ClientSession(read, write) as session:
        await session.initialize()
        tools = (await session.list_tools()).tools
        results = [await session.call_tool(tool, given) for tool, given in json.loads(calls)]
    json.dump({"tools": wire(tools), "results": wire(results)}, sys.stdout)


def wire(models):
    return [model.model_dump(mode="json", by_alias=True) for model in models]


asyncio.run(main())
