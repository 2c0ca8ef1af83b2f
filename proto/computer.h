/* What the host's programs and the guest agree on: places in a computer, and its routes. */
#pragma once

#define COMPUTER_HOME "/home/user"
#define COMPUTER_APPS "/opt/agentenv/apps" /* has a folder for each app */
#define COMPUTER_GUEST "/opt/carrel"
#define COMPUTER_GUEST_PROGRAM COMPUTER_GUEST "/carrel-guest"

#define CARD_PATH "/.well-known/agent-env.json"
#define CARD_DATA_PATH "/agentenv"
#define CARD_MCP_PATH "/mcp"

#define EXTENSION_CARREL "urn:carrel:guest/v1"
#define CARREL_OP(name) "/agentenv/ext/carrel/" name
