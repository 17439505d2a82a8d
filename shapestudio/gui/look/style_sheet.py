"""How the standard widgets look. `$name` is a colour of the theme; a widget picks a variant by its `role`."""

STYLE_SHEET = """
QMainWindow, QDialog { background: $panel; }
QToolTip { background: $field; color: $text; border: 1px solid $line; padding: 4px 6px; }
QSplitter::handle { background: $line; }
QScrollArea { border: none; }

[role="bar"] { background: $panel; border-bottom: 1px solid $line; }
[role="rail"] { background: $panel; border-right: 1px solid $line; }
[role="rail"] QToolButton { padding: 7px; }
[role="section"] { background: $panel; border-bottom: 1px solid $line; }
[role="backdrop"] { background: $backdrop; }
[role="rule"] { background: $line; }
[role="card"] { background: $field; border: 1px solid $line; border-radius: 8px; }
[role="info"] { background: $accent_soft; border-bottom: 1px solid $line; }
[role="warning"] { background: $warning_soft; border-bottom: 1px solid $line; }
[role="error"] { background: $error_soft; border-bottom: 1px solid $line; }
Banner[role] { border: 1px solid $faint; border-radius: 8px; }

QLabel[role="muted"] { color: $muted; }
QLabel[role="note"] { color: $muted; font-size: 11px; }
QLabel[role="strong"] { font-weight: 600; }
QLabel[role="caution"] { color: $warning; }
QLabel[role="heading"] { color: $muted; font-size: 11px; font-weight: 600; letter-spacing: 0.6px; }
QLabel[role="title"] { font-size: 17px; font-weight: 600; }
QLabel[role="display"] { font-size: 26px; font-weight: 600; }

QMenuBar { background: $panel; border-bottom: 1px solid $line; padding: 1px 4px; }
QMenuBar::item { padding: 4px 9px; border-radius: 4px; background: transparent; }
QMenuBar::item:selected { background: $hover; }
QMenu { background: $field; border: 1px solid $line; padding: 4px; }
QMenu::item { padding: 5px 22px 5px 10px; border-radius: 4px; }
QMenu::item:selected { background: $accent_soft; color: $text; }
QMenu::item:disabled { color: $faint; }
QMenu::icon, QMenu::indicator { left: 5px; }
QMenu::separator { height: 1px; background: $line; margin: 4px 6px; }
QStatusBar { background: $panel; border-top: 1px solid $line; }
QStatusBar::item { border: none; }

QPushButton { background: $field; border: 1px solid $line; border-radius: 6px; padding: 6px 12px; }
QPushButton:hover, QPushButton:pressed { background: $hover; }
QPushButton:focus { border-color: $accent; outline: none; }
QPushButton:checked { background: $accent_soft; border-color: $accent_soft; color: $accent_text; }
QPushButton[role="primary"], QDialog QPushButton:default {
    background: $accent; border-color: $accent; color: white; font-weight: 600;
}
QPushButton[role="primary"]:hover { border-color: $accent_text; }
QPushButton:disabled, QPushButton[role="primary"]:disabled { background: $panel; border-color: $line; color: $faint; }
QPushButton[role="link"] { background: transparent; border: none; color: $accent_text; text-align: left; }
QPushButton[role="link"]:hover, QPushButton[role="link"]:focus { background: $accent_soft; }
QPushButton[role="small link"] { background: transparent; border: none; color: $accent_text; padding: 0; }
QPushButton[role="choice"] { padding: 4px 9px; }
QPushButton[role="choice"]:!checked { background: transparent; border-color: transparent; color: $muted; }
QDialogButtonBox { dialogbuttonbox-buttons-have-icons: 0; }

QToolButton { background: transparent; border: none; border-radius: 6px; padding: 5px; }
QToolButton:hover, QToolButton:pressed { background: $hover; }
QToolButton:checked { background: $accent_soft; color: $accent_text; }
QToolButton:disabled { color: $faint; }
QToolButton::menu-indicator { image: none; }
QToolButton[role="tab"] { padding: 6px 6px 6px 16px; font-weight: 600; }
QToolButton[role="tab"]:!checked:enabled { color: $muted; }
QToolButton[role="small"] { padding: 2px; }
QToolButton[role="step"], QToolButton[role="stale step"] { padding: 5px 2px; }
QToolButton[role="stale step"] { color: $warning; }
QToolButton[role="legend"] { padding: 2px 0 2px 2px; color: $faint; font-size: 11px; }
QToolButton[role="legend"]:checked { background: $panel; color: $text; }
QDoubleSpinBox { background: $field; border: 1px solid $line; border-radius: 6px; padding: 4px 6px; }
QDoubleSpinBox:focus { border-color: $accent; }

QLineEdit, QComboBox, QPlainTextEdit {
    background: $field; border: 1px solid $line; border-radius: 6px; padding: 5px 8px;
}
QLineEdit { padding: 5px 4px; }
QLineEdit:focus, QComboBox:focus { border-color: $accent; }
QLineEdit QToolButton { padding: 0; }
QComboBox { combobox-popup: 0; }
QComboBox:disabled { background: $panel; }
QComboBox::drop-down { border: none; width: 24px; }
QComboBox::down-arrow { image: url("$icons/down.svg"); width: 14px; height: 14px; }
QComboBox QAbstractItemView {
    background: $field; border: 1px solid $line; selection-background-color: $accent_soft; selection-color: $text;
}

QCheckBox { spacing: 8px; }
QCheckBox::indicator { width: 14px; height: 14px; border: 1px solid $faint; border-radius: 4px; background: $field; }
QCheckBox::indicator:indeterminate { background: $accent_soft; border-color: $accent; }
QCheckBox::indicator:checked { background: $accent; border-color: $accent; image: url("$icons/tick.svg"); }

QSlider { min-height: 18px; }
QSlider::groove:horizontal { height: 4px; background: $line; border-radius: 2px; }
QSlider::handle:horizontal { background: $accent; width: 14px; margin: -5px 0; border-radius: 7px; }
QSlider::handle:horizontal:disabled { background: $faint; }
QProgressBar { background: $line; border: none; border-radius: 2px; max-height: 4px; }
QProgressBar::chunk { background: $accent; border-radius: 2px; }

QTableView[role="rows"], QTextBrowser { background: transparent; border: none; outline: none; }
QTableView[role="table"] {
    background: $field; border: none; outline: none; selection-background-color: $accent_soft; selection-color: $text;
}
QTableView[role="table"]::corner { background: $field; border: none; }
QTableView[role="table"]::item { padding: 0 8px; }
QTableView[role="table"]::item:selected { background: $accent_soft; color: $text; }
QTableView[role="table"] QHeaderView { background: $field; }
QTableView[role="table"] QHeaderView::section {
    background: $field; color: $muted; border: none; border-bottom: 1px solid $line; padding: 5px 8px;
}
QScrollBar { background: transparent; }
QScrollBar:vertical { width: 10px; }
QScrollBar:horizontal { height: 10px; }
QScrollBar::handle { background: $line; border-radius: 3px; margin: 2px; }
QScrollBar::handle:vertical { min-height: 28px; }
QScrollBar::handle:horizontal { min-width: 28px; }
QScrollBar::handle:hover { background: $faint; }
QScrollBar::handle:disabled { background: transparent; }
QScrollBar::add-line, QScrollBar::sub-line { width: 0; height: 0; }
QScrollBar::add-page, QScrollBar::sub-page { background: transparent; }
"""
