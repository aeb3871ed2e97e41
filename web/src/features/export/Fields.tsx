/** The controls that the export dialog and the Security check share. */
import { useId } from "react";
import { useTranslation } from "react-i18next";
import { type Change, type Choices, DETAILS } from "./choices";
import styles from "./Fields.module.css";

interface SegmentsProps<Value> {
  label: string;
  values: readonly Value[];
  value: Value;
  nameOf: (value: Value) => string;
  onChange: (value: Value) => void;
}

export function Segments<Value extends string>({ label, values, value, nameOf, onChange }: SegmentsProps<Value>) {
  const name = useId();
  return (
    <div role="radiogroup" aria-label={label} className={styles.segments}>
      {values.map((each) => (
        <label key={each}>
          <input
            type="radio"
            name={name}
            checked={each === value}
            tabIndex={each === value ? 0 : -1}
            onChange={() => onChange(each)}
          />
          {nameOf(each)}
        </label>
      ))}
    </div>
  );
}

interface FieldProps {
  choices: Choices;
  onChange: Change;
}

export function DetailField({ choices, onChange }: FieldProps) {
  const { t } = useTranslation("export");
  return (
    <Segments
      label={t("detail.label")}
      values={DETAILS}
      value={choices.detail}
      nameOf={(detail) => t(`detail.${detail}`)}
      onChange={(detail) => onChange({ detail })}
    />
  );
}

export function Toggle({ name, choices, onChange }: FieldProps & { name: "redact" | "emails" | "home" | "images" }) {
  const { t } = useTranslation("export");
  return (
    <label className={styles.toggle}>
      <input type="checkbox" checked={choices[name]} onChange={({ target }) => onChange({ [name]: target.checked })} />
      {t(`toggle.${name}`)}
    </label>
  );
}
