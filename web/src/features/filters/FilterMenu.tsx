/** A button that shows one filter's value and opens its choices. */
import clsx from "clsx";
import { ChevronDown, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "../../ui/Button";
import { type Choice, Menu, MenuChoices } from "../../ui/Menu";
import styles from "./FilterMenu.module.css";

interface FilterMenuProps {
  name: string;
  icon: LucideIcon;
  /** The label of the choice that lets everything through. */
  any: string;
  choices: Choice[];
  value: string | undefined;
  onChange: (value: string) => void;
  children?: ReactNode;
}

export function FilterMenu({ name, icon, any, choices, value = "", onChange, children }: FilterMenuProps) {
  const chosen = value && (choices.find((choice) => choice.value === value)?.label ?? value);
  const trigger = (
    <Button
      icon={icon}
      aria-label={chosen ? `${name}: ${chosen}` : name}
      className={clsx(styles.filter, chosen && styles.set)}
    >
      <span className="truncate">{chosen || name}</span>
      <ChevronDown size={12} />
    </Button>
  );
  return (
    <Menu align="start" trigger={trigger}>
      <MenuChoices choices={[{ value: "", label: any }, ...choices]} value={value} onChange={onChange} />
      {children}
    </Menu>
  );
}
