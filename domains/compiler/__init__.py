"""Compile a database and its questions into a pack."""

from domains.compiler.build import compile_domain
from domains.compiler.report import Problem, Report

__all__ = ["Problem", "Report", "compile_domain"]
