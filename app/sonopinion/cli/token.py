"""`sonopinion token`."""

from typing import Annotated

import typer

from sonopinion.accounts import tokens, users
from sonopinion.cli.transaction import transaction

app = typer.Typer(add_completion=False, no_args_is_help=True, help="Create and revoke API tokens.")


@app.command()
def create(
    name: Annotated[str, typer.Argument(help="The user whom the token acts as.")],
    label: Annotated[str, typer.Option(help="What the token is for.")] = "",
) -> None:
    """Print a new token. It can't be shown again."""
    with transaction("created token", name) as session:
        _, secret = tokens.create_token(session, users.user_named(session, name), label=label)
    print(secret)


@app.command("list")
def list_() -> None:
    """List each token's id, user, date, state and label."""
    with transaction() as session:
        for token in tokens.list_tokens(session):
            state = "revoked" if token.revoked_at else "valid"
            print(token.id, token.user.name, token.created_at.date(), state, token.label, sep="\t")


@app.command()
def revoke(token_id: Annotated[str, typer.Argument(metavar="ID", help="From `list`.")]) -> None:
    """Stop a token from working."""
    with transaction("revoked token", token_id) as session:
        tokens.revoke_token(session, token_id)
