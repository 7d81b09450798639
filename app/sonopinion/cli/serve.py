"""`sonopinion serve`."""

import gc
import socket
import ssl
import sys
from pathlib import Path
from typing import Annotated

import typer

from sonopinion.errors import InvalidInputError, UnavailableError

app = typer.Typer(add_completion=False)


@app.command()
def serve(
    host: Annotated[
        str | None, typer.Option(help="The address to listen on.", show_default="127.0.0.1")
    ] = None,
    port: Annotated[
        int | None, typer.Option(help="0 takes a free one.", show_default="8000")
    ] = None,
) -> None:
    """Run the service. Its other settings are SONOPINION_* environment variables."""
    import uvicorn

    from sonopinion import logs
    from sonopinion.accounts.links import first_administrator_link
    from sonopinion.settings import Settings

    settings = Settings.load(host=host, port=port)
    logs.configure(settings)
    _check_certificate(settings.tls_certificate, settings.tls_key)
    with _bind(settings.host, settings.port) as listener:
        from sonopinion.web.app import create_app

        settings = settings.model_copy(update={"port": listener.getsockname()[1]})
        web_app = create_app(settings)
        with web_app.state.service.database.write() as session:
            link = first_administrator_link(session, settings.base_url)
        config = uvicorn.Config(
            web_app,
            ssl_certfile=settings.tls_certificate,
            ssl_keyfile=settings.tls_key,
            forwarded_allow_ips=settings.trusted_proxies,
            lifespan="on",
            ws="none",
            server_header=False,
            timeout_graceful_shutdown=30,
            log_config=None,
            access_log=False,
        )
        listener.listen(config.backlog)
        print(f"Sonopinion is at {settings.base_url}", flush=True)
        if link:
            print(f"Create the administrator with this one-time link:\n{link}", flush=True)
        gc.freeze()  # or each full collection would walk all that the libraries have loaded
        server = uvicorn.Server(config)
        server.run([listener])
    if not server.started:
        sys.exit(1)


def _bind(host: str, port: int) -> socket.socket:
    """Takes the port before the models load, so that a clash shows at once."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise UnavailableError(f"can't listen on {host} port {port}: {error.strerror}") from error
    return listener


def _check_certificate(certificate: Path | None, key: Path | None) -> None:
    if certificate is None:
        return
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key)
    except OSError as error:
        raise InvalidInputError(
            f"can't use the certificate {certificate} with the key {key}: {error.strerror}"
        ) from error
