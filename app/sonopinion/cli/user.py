"""`sonopinion user`."""

import sys
from typing import Annotated

import typer

from sonopinion.accounts import links, users
from sonopinion.accounts.roles import Role
from sonopinion.cli.transaction import transaction
from sonopinion.settings import Settings

app = typer.Typer(add_completion=False, no_args_is_help=True, help="Add and manage users.")

Name = Annotated[str, typer.Argument(help="The name that the user logs in with.")]
RoleOption = Annotated[Role, typer.Option(help="What the user may do.", case_sensitive=False)]


@app.command()
def add(name: Name, role: RoleOption) -> None:
    """Add a user, and print the one-time link with which they set their password."""
    with transaction("added user", f"{name} as {role}") as session:
        user = users.add_user(session, name=name, role=role)
        address = links.password_link(session, user, Settings.load().base_url)
    print(f"Added {user.name}. This link sets their password, once:", file=sys.stderr)
    print(address)


@app.command()
def link(name: Name) -> None:
    """Print a new one-time link, for a forgotten password."""
    with transaction("made password link", name) as session:
        user = users.user_named(session, name)
        address = links.password_link(session, user, Settings.load().base_url)
    print(address)


@app.command("list")
def list_() -> None:
    """List the users."""
    with transaction() as session:
        for user in users.list_users(session):
            print(user.name, user.role, "disabled" if user.disabled else "enabled", sep="\t")


@app.command()
def change(name: Name, role: RoleOption) -> None:
    """Give a user another role."""
    with transaction("changed user", f"{name} to {role}") as session:
        users.change_user(session, users.user_named(session, name), role=role)


@app.command()
def disable(name: Name) -> None:
    """End a user's logins and stop their tokens."""
    with transaction("changed user", f"{name} to disabled") as session:
        users.change_user(session, users.user_named(session, name), disabled=True)


@app.command()
def enable(name: Name) -> None:
    """Let a disabled user back in."""
    with transaction("changed user", f"{name} to enabled") as session:
        users.change_user(session, users.user_named(session, name), disabled=False)
